/* Copies bytes both ways between two connections, no faster than each is read. */
#pragma once

#include "serve/http/connection.h"

/*
 * Starts with the input that each has not used. The end of one direction is passed on by itself, as
 * it is the end of a command's stdin. Returns when both have ended, or the server is closing.
 */
void tunnel_run(Connection *first, Connection *second);
