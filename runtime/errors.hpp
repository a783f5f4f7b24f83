// The border between the errors that our code throws and the one that the library's callers see.
#pragma once

#include "gemmsmith/runtime.hpp"
#include "runtime/program_cache.hpp"

namespace gemmsmith {

template <typename Action>
decltype(auto) with_public_errors(Action&& action) {
  using enum runtime::Error::Kind;
  try {
    return std::forward<Action>(action)();
  } catch (const Unsupported& error) {
    throw runtime::Error(unsupported, error.what());
  } catch (const BuildFailure& error) {
    throw runtime::Error(build_failed, error.what());
  } catch (const Failure& error) {
    throw runtime::Error(invalid_input, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    throw runtime::Error(invalid_input, error.what());
  } catch (const cl::Error& error) {
    throw runtime::Error(opencl, describe(error), error.err());
  }
}

}  // namespace gemmsmith
