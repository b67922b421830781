/* The versions of the Engine API that are served. The manager follows the rules of the newest. */
#pragma once

#define SERVE_API 145
#define SERVE_API_TEXT "1.45"
#define OLDEST_CLIENT_API 124
