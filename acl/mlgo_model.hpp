// An .mlgo file as a model, which names for each problem the kernel that the library would build from that file.
#pragma once

#include <filesystem>
#include <string_view>

#include "heuristics/selector/model.hpp"

namespace gemmsmith {

/// Where the library would take its default block sizes, the choice is `acl_stock`. Throws an InputError.
Model model_from_mlgo(std::string_view text);

/// From a model, a folder of results, or an .mlgo file.
Model read_model_or_mlgo(const std::filesystem::path& path);

/// The device of the model whose trees `device` is to try out. That is itself, except that a device for which an .mlgo
/// file has no trees stands in for the file's first GPU.
std::string stand_in_name(const Model& model, const Device& device);

}  // namespace gemmsmith
