#include "kernels/catalog.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "kernels/macros.hpp"
#include "kernels/manifest.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace gemmsmith {

std::span<const EmbeddedFile> embedded_families();

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kManifestName = "manifest.json";

std::string embedded_source(const std::string& path) {
  const auto file = std::ranges::find(embedded_families(), path, &EmbeddedFile::path);
  if (file == embedded_families().end()) throw InputError("there is no built-in source {}", path);
  return std::string(file->content);
}

/// With the text of each file that it includes, since a driver's compiler cannot find those.
std::string shared_source(const std::string& path) {
  constexpr std::string_view kInclude = "#include \"";
  std::string source = embedded_source(path);
  for (std::size_t at = 0; (at = source.find(kInclude, at)) != std::string::npos;) {
    const std::size_t name = at + kInclude.size();
    const std::size_t quote = source.find('"', name);
    source.replace(at, quote + 1 - at, embedded_source(source.substr(name, quote - name)));
  }
  return source;
}

/// A name with '@' is one of the sources that families/README.md describes; any other is a file beside the manifest.
SourceLoader with_shared_sources(SourceLoader load_own) {
  return [load_own = std::move(load_own)](const std::string& name) {
    if (!name.starts_with('@')) return load_own(name);
    return shared_source((name.starts_with("@internal/") ? "" : "common/") + name.substr(1));
  };
}

/// A built-in family that is not to be tuned says so in a file beside its manifest.
void read_role(const fs::path& folder, Family& family) {
  const auto file = std::ranges::find(embedded_families(), (folder / "role.json").string(), &EmbeddedFile::path);
  if (file == embedded_families().end()) return;
  const Json description = parse_json(file->content);
  const std::map<std::string, Role> roles{{"baseline", Role::baseline}, {"peer", Role::peer}};
  family.role = roles.at(description.at("role"));
  family.title = description.at("title");
  family.is_usual_baseline = description.value("usual", false);
}

/// `pack` is given B alone. This is no part of reading a manifest, since databases hold some that 0.1 accepted.
void check_reusable_stages(const Family& family) {
  const auto comes_with_each_call = [](const Argument& argument) {
    return std::holds_alternative<Operand>(argument) && std::get<Operand>(argument) != Operand::b;
  };
  for (const Stage& stage : family.stages) {
    if (!stage.reusable || std::ranges::none_of(stage.arguments, comes_with_each_call)) continue;
    throw InputError(
        "the stage '{}' is reusable, so it runs when only B is known, and cannot take bias, requantization or "
        "zero_points; pass them to a later stage",
        stage.kernel);
  }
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
        located(file.path, [&] { return read_manifest(std::string(file.content), with_shared_sources(load)); });
    read_role(path.parent_path(), family);
    families_.emplace(family.name, std::move(family));
  }

  std::map<std::string, fs::path> origins;
  for (const fs::path& folder : folders) {
    for (const fs::path& path : manifests_in(folder)) {
      const std::string manifest = read_file(path);
      const auto load = [&](const std::string& name) { return read_file(path.parent_path() / name); };
      Family family = located(path.string(), [&] { return read_manifest(manifest, with_shared_sources(load)); });
      if (const auto [first, is_new] = origins.emplace(family.name, path); !is_new) {
        throw InputError("{}: name: {} also defines the family '{}'", path.string(), first->second.string(),
                         family.name);
      }
      located(path.string(), [&] { insert(std::move(family)); });
    }
  }
}

const Catalog& Catalog::builtin() {
  static const Catalog catalog;
  return catalog;
}

void Catalog::add(const FamilyFiles& files) {
  const SourceLoader load_common = with_shared_sources(
      [](const std::string& name) -> std::string { throw InputError("the source file {} is missing", name); });
  Family family = read_manifest(files.manifest, [&](const std::string& name) {
    return files.sources.contains(name) ? files.sources.at(name) : load_common(name);
  });
  insert(std::move(family));
}

void Catalog::insert(Family family) {
  check_reusable_stages(family);
  std::ranges::for_each(family.stages, require_no_redefinition);
  copy_role(family);
  users_.insert(family.name);
  families_.insert_or_assign(family.name, std::move(family));
}

void Catalog::copy_role(Family& family) const {
  const auto known = families_.find(family.name);
  if (known == families_.end()) return;
  family.role = known->second.role;
  family.title = known->second.title;
  family.is_usual_baseline = known->second.is_usual_baseline;
}

std::map<std::string, const Family*> Catalog::stock_families() const {
  std::map<std::string, const Family*> stock;
  for (const auto& [name, family] : families_) {
    if (!family.is_tunable()) stock.emplace(family.library, &family);
  }
  return stock;
}

Config Catalog::config_of(std::string_view text) const { return complete_config(at(parse_config(text).family), text); }

Config complete_config(const Family& family, std::string_view text) {
  const Config given = parse_config(text);
  Scope values;
  for (const auto& [name, value] : given.parameters) {
    static_cast<void>(family.parameter(name));
    if (!values.emplace(name, value).second) throw InputError("'{}' gives {} twice", text, name);
  }
  Config config = family.complete(values);
  for (const auto& value : given.parameters) {
    if (std::ranges::count(config.parameters, value) > 0) continue;
    throw InputError("'{}': {} applies only where {}", text, value.first, family.parameter(value.first).when.text());
  }
  return config;
}

const Family& Catalog::at(const std::string& name) const {
  if (const auto found = families_.find(name); found != families_.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& known : families_) {
    if (known.second.is_tunable()) names.push_back(known.first);
  }
  throw InputError("unknown family '{}'; there are {}. Your own need --family-dir", name, fmt::join(names, ", "));
}

std::string builtin_kernels_digest() {
  std::string all;
  for (const EmbeddedFile& file : embedded_families()) all += digest(file.content);
  return digest(all);
}

const Family& helper_stages() {
  const auto load = [](const std::string& name) { return embedded_source("helpers/" + name); };
  static const Family family = read_manifest(load("stages.json"), with_shared_sources(load));
  return family;
}

}  // namespace gemmsmith
