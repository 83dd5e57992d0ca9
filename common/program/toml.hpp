#pragma once

// toml++ asserts on some mistakes, such as a heading "[,", before it reports them as errors. A slip
// in a file must not end the program that follows it.
#define TOML_ASSERT(condition) static_cast<void>(0)

#include <toml++/toml.h>
