#include "kernels/catalog.hpp"

#include "kernels/manifest.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace gemmsmith {

std::span<const EmbeddedFile> embedded_families();

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kManifestName = "manifest.json";

std::string embedded_source(const std::string& path) {
  for (const EmbeddedFile& file : embedded_families()) {
    if (file.path == path) return std::string(file.content);
  }
  throw InputError("there is no built-in source {}", path);
}

/// "@tile.cl" names a source that all families share; any other name is a file beside the manifest.
SourceLoader with_common_sources(SourceLoader load_own) {
  return [load_own = std::move(load_own)](const std::string& name) {
    return name.starts_with('@') ? embedded_source("common/" + name.substr(1)) : load_own(name);
  };
}

std::set<fs::path> manifests_in(const fs::path& folder) {
  if (!fs::is_directory(folder)) throw InputError("{}: not a folder", folder.string());
  if (fs::exists(folder / kManifestName)) return {folder / kManifestName};
  std::set<fs::path> manifests;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory() && fs::exists(entry.path() / kManifestName)) {
      manifests.insert(entry.path() / kManifestName);
    }
  }
  if (manifests.empty()) {
    throw InputError("{}: no {} in this folder or directly below it", folder.string(), kManifestName);
  }
  return manifests;
}

}  // namespace

Catalog::Catalog(const std::vector<fs::path>& folders) {
  for (const EmbeddedFile& file : embedded_families()) {
    const fs::path path = file.path;
    if (path.filename() != kManifestName) continue;
    const auto load = [&](const std::string& name) { return embedded_source(path.parent_path() / name); };
    Family family =
        located(file.path, [&] { return read_manifest(std::string(file.content), with_common_sources(load)); });
    families_.emplace(family.name, std::move(family));
  }

  std::map<std::string, fs::path> origins;
  for (const fs::path& folder : folders) {
    for (const fs::path& path : manifests_in(folder)) {
      const std::string manifest = read_file(path);
      const auto load = [&](const std::string& name) { return read_file(path.parent_path() / name); };
      Family family = located(path.string(), [&] { return read_manifest(manifest, with_common_sources(load)); });
      if (const auto [first, is_new] = origins.emplace(family.name, path); !is_new) {
        throw InputError("{}: name: {} also defines the family '{}'", path.string(), first->second.string(),
                         family.name);
      }
      families_.insert_or_assign(family.name, std::move(family));
    }
  }
}

const Catalog& Catalog::builtin() {
  static const Catalog catalog;
  return catalog;
}

void Catalog::add(const FamilyFiles& files) {
  const SourceLoader load_common = with_common_sources(
      [](const std::string& name) -> std::string { throw InputError("the source file {} is missing", name); });
  Family family = read_manifest(files.manifest, [&](const std::string& name) {
    return files.sources.contains(name) ? files.sources.at(name) : load_common(name);
  });
  families_.insert_or_assign(family.name, std::move(family));
}

const Family& Catalog::at(const std::string& name) const {
  if (const auto found = families_.find(name); found != families_.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& known : families_) {
    if (known.first != kBaselineFamily) names.push_back(known.first);
  }
  throw InputError("unknown family '{}'; there are {}. Your own need --family-dir", name, fmt::join(names, ", "));
}

}  // namespace gemmsmith
