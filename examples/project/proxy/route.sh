#!/bin/sh
# The web server runs this for each request.
case $REQUEST_URI in
/shop/) application=shop ;;
/blog/) application=blog ;;
*) exec printf 'Status: 404 Not Found\r\n\r\n' ;;
esac
printf 'Content-Type: text/plain\r\n\r\n'
exec wget -qO- "http://$application/"
