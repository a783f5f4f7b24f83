// Takes what the library's parser takes. That one rejects a file without a word, so this one says why.

#include <algorithm>
#include <charconv>
#include <map>

#include "acl/gpus.hpp"
#include "acl/mlgo_text.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kBlanks = " \t\r";
constexpr std::array kFileKernels{AclKernel::native, AclKernel::only_rhs, AclKernel::reshaped};

/// Commas and line breaks separate them. A bracket is one by itself, and a number ends with its last digit.
class MlgoTokens {
 public:
  explicit MlgoTokens(std::string_view text) : rest_(text) { take(); }

  [[nodiscard]] std::string_view peek() const { return next_; }
  [[nodiscard]] std::size_t line() const { return line_; }

  std::string_view take() {
    for (; !rest_.empty() && std::string_view(", \t\r\n").find(rest_[0]) != std::string_view::npos;
         rest_.remove_prefix(1)) {
      line_ += rest_[0] == '\n' ? 1 : 0;
    }
    std::string_view token = rest_.substr(0, next_length());
    rest_.remove_prefix(token.size());
    token = trimmed(token, kBlanks);
    return std::exchange(next_, token);
  }

  bool accept(std::string_view word) { return next_ == word && !take().empty(); }

  void expect(std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) one_of({word});
  }

  std::string one_of(const std::vector<std::string_view>& words) {
    if (std::ranges::count(words, next_) == 0) fail(fmt::to_string(fmt::join(words, " or ")));
    return std::string(take());
  }

  std::int64_t whole() { return number<std::int32_t>("a whole number"); }

  double threshold() {
    if (next_.find('.') == std::string_view::npos) fail("a number with a decimal point, such as 4.0");
    return number<float>("a number such as 4.0");
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw InputError("line {}: expected {}, and not {}", line_, expected,
                     next_.empty() ? "the end of the file" : fmt::format("'{:.40}'", next_));
  }

 private:
  [[nodiscard]] std::size_t next_length() const {
    if (rest_.empty() || rest_[0] == '[' || rest_[0] == ']') return 1;
    const bool is_number = (is_digit(rest_[0]) || rest_[0] == '.') && !rest_.starts_with(kFifthGeneration);
    return is_number ? rest_.find_first_not_of("0123456789.") : rest_.find_first_of(",\n[]");
  }

  template <typename Number>
  Number number(std::string_view expected) {
    Number value = 0;
    const auto [end, error] = std::from_chars(next_.data(), next_.data() + next_.size(), value);
    if (error != std::errc() || end != next_.data() + next_.size() || (!is_digit(next_[0]) && next_[0] != '.')) {
      fail(expected);
    }
    take();
    return value;
  }

  std::string_view rest_, next_;
  std::size_t line_ = 1;  ///< of `next_`
};

class MlgoParser {
 public:
  explicit MlgoParser(std::string_view text) : tokens_(text) {}

  std::vector<MlgoTree> parse() {
    tokens_.expect({"<header>", "gemm-version"});
    whole_numbers();
    tokens_.expect({"ip-type"});
    tokens_.one_of({"gpu", "cpu"});
    tokens_.expect({"</header>", "<heuristics-table>"});
    while (!tokens_.accept("</heuristics-table>")) read_entry();
    if (trees_.empty()) throw InputError("the table lists no heuristic");
    while (!unread_.empty()) read_tree();
    if (!tokens_.peek().empty()) tokens_.fail("the end of the file");
    return std::move(trees_);
  }

 private:
  struct Line {
    std::size_t number;
    MlgoNode node;
    std::vector<std::int64_t> children = {};
  };

  std::vector<std::int64_t> whole_numbers() {
    std::vector<std::int64_t> values;
    tokens_.expect({"["});
    while (!tokens_.accept("]")) values.push_back(tokens_.whole());
    return values;
  }

  std::optional<AclKernel> read_kind() {
    for (const AclKernel kernel : kFileKernels) {
      if (tokens_.accept(mlgo_kind_of(kernel))) return kernel;
    }
    if (!tokens_.accept("gemm-type")) tokens_.fail("gemm-type, or a kind such as gemm-config-reshaped");
    return std::nullopt;
  }

  void read_entry() {
    const std::string place = fmt::format("line {}", tokens_.line());
    const std::int64_t id = tokens_.whole();
    const std::string gpu(tokens_.take());
    if (const std::string known = located(place, [&] { return parse_acl_gpu(gpu); }); known != gpu) {
      throw InputError("{}: the library calls this GPU '{}', and would never read a tree for '{}'", place, known, gpu);
    }
    const std::int64_t cores = tokens_.whole();
    const std::string type = tokens_.one_of({"f32", "f16", "qasymm8"});
    tokens_.one_of({"best-performance", "best-memory-usage"});
    tokens_.one_of({"static", "dynamic"});
    const MlgoTree tree{gpu, cores, type == "f16" ? DataType::f16_acc16 : parse_data_type(type), read_kind(), {}};
    tokens_.expect({"["});
    while (!tokens_.accept("]")) {
      if (tokens_.take().empty()) tokens_.fail("]");
    }
    const auto is_same = [&](const MlgoTree& other) {
      return std::tie(other.gpu, other.dtype, other.kernel) == std::tie(tree.gpu, tree.dtype, tree.kernel);
    };
    if (!unread_.emplace(id, trees_.size()).second || std::ranges::any_of(trees_, is_same)) {
      throw InputError("{}: an earlier entry has this number, or this GPU, type and kind", place);
    }
    if (trees_.size() == kMostMlgoTrees) {
      throw InputError("{}: the library reads at most {} trees", place, kMostMlgoTrees);
    }
    trees_.push_back(tree);
  }

  void read_tree() {
    if (!tokens_.accept("<heuristic")) tokens_.fail(fmt::format("<heuristic, {}>", unread_.begin()->first));
    const std::size_t start = tokens_.line();
    const auto entry = unread_.extract(tokens_.whole());
    if (entry.empty()) throw InputError("line {}: the table lacks this number, or its tree came before", start);
    MlgoTree& tree = trees_[entry.mapped()];
    tokens_.expect({">"});
    lines_.clear();
    while (!tokens_.accept("</heuristic>")) {
      const std::size_t number = tokens_.line();
      const bool is_branch = tokens_.one_of({"b", "l", "</heuristic>"}) == "b";
      const std::int64_t id = tokens_.whole();
      if (!lines_.emplace(id, is_branch ? read_branch(number) : read_leaf(number, tree)).second) {
        throw InputError("line {}: there is already a node {}", number, id);
      }
    }
    tree.root = linked(0, start, 0);
    if (!lines_.empty()) throw InputError("line {}: no branch leads to this node", lines_.begin()->second.number);
  }

  Line read_branch(std::size_t number) {
    Line line{number, {}};
    MlgoTest& test = line.node.test;
    tokens_.expect({"var"});
    test.feature = tokens_.one_of({"m", "n", "k", "b", "r_mn", "r_mk", "r_nk", "r_mnk", "workload"});
    test.op = tokens_.one_of({"<=", "<", ">=", ">", "=="});
    tokens_.expect({"num"});
    test.threshold = tokens_.threshold();
    line.children = {tokens_.whole(), tokens_.whole()};
    return line;
  }

  Line read_leaf(std::size_t number, const MlgoTree& tree) {
    tokens_.expect({mlgo_kind_of(tree.kernel)});
    if (tree.kernel) {
      const std::vector<std::int64_t> values = whole_numbers();
      const AclLeaf leaf =
          located(fmt::format("line {}", number), [&] { return AclLeaf::from_values(*tree.kernel, values); });
      return {number, {{leaf, number}}};
    }
    for (const AclKernel kernel : kFileKernels) {
      if (tokens_.accept(mlgo_name_of(kernel))) return {number, {{{kernel}, number}}};
    }
    tokens_.fail("native, reshaped-only-rhs or reshaped");
  }

  MlgoNode linked(std::int64_t id, std::size_t parent_line, int depth) {
    constexpr int kMostDepth = 1000;
    auto found = lines_.extract(id);
    if (found.empty()) throw InputError("line {}: node {} is missing, or is reached twice", parent_line, id);
    if (depth > kMostDepth) throw InputError("line {}: the library follows at most {} tests", parent_line, kMostDepth);
    Line& line = found.mapped();
    for (const std::int64_t child : line.children) line.node.children.push_back(linked(child, line.number, depth + 1));
    return std::move(line.node);
  }

  MlgoTokens tokens_;
  std::vector<MlgoTree> trees_;
  std::map<std::int64_t, std::size_t> unread_;  ///< places in `trees_`, by the table's numbers
  std::map<std::int64_t, Line> lines_;          ///< of the present tree, until they are linked
};

}  // namespace

bool is_mlgo(std::string_view text) { return trimmed(text, "\xEF\xBB\xBF \t\r\n").starts_with("<he"); }

std::vector<MlgoTree> parse_mlgo(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) {
    throw InputError("line 1: the library rejects a file that starts with a byte order mark; save it without one");
  }
  return MlgoParser(text).parse();
}

}  // namespace gemmsmith
