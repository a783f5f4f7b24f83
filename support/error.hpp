// Separates mistakes in what the user supplied (exit status 2) from every other failure (exit status 1).
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace gemmsmith {

/// An exception whose message is built like `fmt::format`.
class Failure : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Failure(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A bad flag, file or name.
class InputError : public Failure {
 public:
  using Failure::Failure;
};

/// A valid request that this family or device cannot serve.
class Unsupported : public Failure {
 public:
  using Failure::Failure;
};

/// Runs `action`, and puts `place` (a file, a line, a field) in front of any InputError that it throws.
template <typename Action>
decltype(auto) located(std::string_view place, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const InputError& error) {
    throw InputError("{}: {}", place, error.what());
  }
}

}  // namespace gemmsmith
