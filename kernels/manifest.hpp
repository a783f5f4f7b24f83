// Reads and checks a family's manifest.
#pragma once

#include <functional>
#include <string>

#include "core/family.hpp"

namespace gemmsmith {

inline constexpr int kManifestVersion = 1;

/// Gives the content of a file that the manifest lists under "sources", or throws an InputError.
using SourceLoader = std::function<std::string(const std::string& name)>;

/// Throws an InputError that names the faulty field.
Family read_manifest(const std::string& manifest, const SourceLoader& load_source);
Family read_manifest(const FamilyFiles& files);

}  // namespace gemmsmith
