// Runs one of the readers that are in Python, as the libraries are that know their formats.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace gemmsmith {

/// Its package in a temporary folder.
class PythonReader {
 public:
  explicit PythonReader(std::span<const EmbeddedFile> package);
  ~PythonReader();
  PythonReader(const PythonReader&) = delete;
  PythonReader& operator=(const PythonReader&) = delete;

  struct Result {
    int status;  ///< negative if Python is missing or was killed
    std::string output, messages;
  };

  /// With the first Python that has the packages which it needs.
  [[nodiscard]] Result run(const std::vector<std::string>& arguments) const;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path folder_;
};

}  // namespace gemmsmith
