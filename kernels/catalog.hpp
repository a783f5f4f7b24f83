// The families that a command can use: the built-in ones and those in the user's folders, loaded the same way.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/family.hpp"

namespace gemmsmith {

class Catalog {
 public:
  /// Each folder holds a manifest.json, or folders that do. A user's family replaces a built-in one of the same name.
  explicit Catalog(const std::vector<std::filesystem::path>& folders = {});
  /// One without folders, which is read once.
  static const Catalog& builtin();

  /// It replaces one of the same name. `files` needs the common sources only where they differ from the built-in ones.
  void add(const FamilyFiles& files);

  /// Throws an InputError that lists the known names.
  [[nodiscard]] const Family& at(const std::string& name) const;

  /// From a text as people write it: a parameter that is left out gets its first value. Throws an InputError.
  [[nodiscard]] Config config_of(std::string_view text) const;

  /// By the name of each library: the family that runs it as it ships.
  [[nodiscard]] std::map<std::string, const Family*> stock_families() const;

  /// Gives `family` the role of the one with its name here. A role is no part of a manifest, so it is not stored.
  void copy_role(Family& family) const;

  [[nodiscard]] const std::map<std::string, Family>& all() const { return families_; }
  /// The names of those that are not built in.
  [[nodiscard]] const std::set<std::string>& users_families() const { return users_; }

 private:
  void insert(Family family);

  std::map<std::string, Family> families_;
  std::set<std::string> users_;
};

/// The same as `Catalog::config_of`, for a known family.
Config complete_config(const Family& family, std::string_view text);

/// Of all built-in manifests and sources, as they are written.
std::string builtin_kernels_digest();

/// The stages that a plan adds to a family's own, where those cannot do all that a problem asks.
const Family& helper_stages();

}  // namespace gemmsmith
