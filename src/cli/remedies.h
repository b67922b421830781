/* How the command line spells each remedy: with its options and verbs. */
#pragma once

#include "base/problem.h"

extern RemedyTexts cli_remedies;
