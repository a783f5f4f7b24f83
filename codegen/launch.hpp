// All that another engine needs to run one configuration on one problem: the sources, and how to build and launch them.
#pragma once

#include <map>
#include <string>

#include "kernels/kernel.hpp"

namespace gemmsmith {

/// By file name: one complete program for each kernel, and launch.json, which docs/workbench.md describes.
/// Throws Unsupported if the configuration cannot run the problem, or belongs to a library.
std::map<std::string, std::string> launch_files(const Kernel& kernel, const Problem& problem);

}  // namespace gemmsmith
