// model.json. docs/formats.md describes it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "heuristics/selector/model.hpp"

namespace gemmsmith {

inline constexpr int kModelVersion = 2;

std::string model_text(const Model& model);
Json evidence_to_json(const Evidence& evidence);
/// Whether the two have the same choices and tests.
bool is_same_tree(const Tree& left, const Tree& right);

/// Checks all that `query` and the header rely on, since a model may have been edited by hand.
/// Throws an InputError that names the field.
Model parse_model(std::string_view text);
/// `path` itself, or the model in it if it is a folder of results.
std::filesystem::path model_file_at(const std::filesystem::path& path);
/// From a model or a folder of results.
Model read_model(const std::filesystem::path& path);

}  // namespace gemmsmith
