// Debian 13's build of the library calls three functions that the C and C++ libraries of Debian 12 lack.

#include <cstdlib>
#include <exception>
#include <iostream>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#if !__GLIBC_PREREQ(2, 38)
extern "C" long __isoc23_strtol(const char* text, char** end, int base) { return std::strtol(text, end, base); }
#endif

#if _GLIBCXX_RELEASE < 14
extern "C" void __cxa_call_terminate(void* /*exception*/) noexcept { std::terminate(); }
#endif

#if _GLIBCXX_RELEASE < 13
// It is never called. Including <iostream> sets up the streams here.
extern "C" void _ZSt21ios_base_library_initv() {}
#endif
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
