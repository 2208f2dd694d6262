#include "core/read/feed.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/advice.h"
#include "core/base/status_macros.h"
#include "core/data/column.h"
#include "core/read/csv_reader.h"

namespace nsnt {
namespace {

using google::protobuf::Struct;
using google::protobuf::Value;

absl::StatusOr<char> ParseDelimiter(const std::string& text) {
  if (text == "tab" || text == "\\t" || text == "\t") return '\t';
  if (text == "whitespace") return kAnyWhitespace;
  if (text.size() == 1 && text != "\"" && (text == " " || absl::ascii_ispunct(text[0]))) {
    return text[0];
  }
  return InvalidArgument(Option("read.delimiter"),
                         " must be one punctuation mark, a space, \"tab\" or \"whitespace\", not ",
                         QuoteText(text));
}

absl::Status ParseOptions(const v1::ReadOptions& options, ReadSettings& settings) {
  if (!options.delimiter().empty()) {
    NSNT_ASSIGN_OR_RETURN(settings.delimiter, ParseDelimiter(options.delimiter()));
  }
  if (options.decimal() == "." || options.decimal() == ",") {
    settings.notation.decimal = options.decimal() == "." ? kDecimalPoint : kDecimalComma;
  } else if (!options.decimal().empty()) {
    return InvalidArgument(Option("read.decimal"), " must be \".\" or \",\", not ",
                           QuoteText(options.decimal()));
  }
  if (options.date_order() == v1::DATE_ORDER_DAY_FIRST) {
    settings.notation.date_order = kDayFirst;
  } else if (options.date_order() == v1::DATE_ORDER_MONTH_FIRST) {
    settings.notation.date_order = kMonthFirst;
  } else if (options.date_order() != v1::DATE_ORDER_UNSPECIFIED) {
    return InvalidArgument(Option("read.date_order"), " must be day-first or month-first");
  }
  if (options.has_century_start()) {
    if (options.century_start() < 1000 || options.century_start() > 9900) {
      return InvalidArgument(Option("read.century_start"), " must be a year such as 1930");
    }
    settings.notation.century_start = options.century_start();
  }
  settings.encoding = options.encoding();
  settings.no_header = options.no_header();
  settings.exact_labels = options.exact_labels();
  // Each column gets a copy of the codes.
  constexpr int kMostCodes = 1'000;
  if (options.missing_values_size() + options.missing_in_size() > kMostCodes) {
    return InvalidArgument(Option("read.missing_values"), " and ", Option("read.missing_in"),
                           " may list ", kMostCodes, " texts at most");
  }
  settings.missing = MissingValues(
      std::vector<std::string>(options.missing_values().begin(), options.missing_values().end()));
  for (const std::string& entry : options.missing_in()) {
    const size_t sign = entry.rfind('=');
    if (sign == std::string::npos) {
      return InvalidArgument(Option("read.missing_in"), " needs a column, = and a value, not ",
                             QuoteText(entry));
    }
    settings.missing_in.emplace_back(entry.substr(0, sign), entry.substr(sign + 1));
  }
  return absl::OkStatus();
}

Cell ToCell(const Value& value) {
  if (value.has_number_value()) return {.number = value.number_value()};
  if (value.has_string_value()) return {.text = value.string_value()};
  if (value.has_bool_value()) return {.text = value.bool_value() ? "true" : "false"};
  return {.nested = value.has_list_value() || value.has_struct_value()};
}

// A row's fields by name, as their order in the message is arbitrary.
using Fields = std::vector<std::pair<std::string_view, const Value*>>;

void SortFields(const Struct& row, Fields& fields) {
  fields.clear();
  for (const auto& field : row.fields()) fields.emplace_back(field.first, &field.second);
  std::ranges::sort(fields);
}

absl::Status CheckForm(const v1::Column& column) {
  const auto fault = [&](const auto&... words) {
    return absl::InvalidArgumentError(absl::StrCat("column ", QuoteText(column.name()), words...));
  };
  if (!column.numbers().empty() && !column.texts().empty()) {
    return fault(" has both numbers and texts");
  }
  if (column.codes().empty() && column.dictionary().empty()) return absl::OkStatus();
  if (column.codes_size() != CellCount(column)) {
    return fault(" has numbers or texts as well as codes or a dictionary");
  }
  uint32_t greatest = 0;
  for (const uint32_t code : column.codes()) greatest = std::max(greatest, code);
  if (std::cmp_less(greatest, column.dictionary_size())) return absl::OkStatus();
  return fault(" has the code ", greatest, ", but its dictionary has only ",
               column.dictionary_size(), " texts");
}

template <typename Repeated>
auto SpanOf(const Repeated& items) {
  return std::span(items.data(), static_cast<size_t>(items.size()));
}

}  // namespace

TableFeed::TableFeed(const v1::ReadOptions& options, const TableLimits& limits,
                     std::span<const Feature> wanted, RowPolicy policy)
    : limits_(limits),
      wanted_(wanted),
      policy_(policy),
      status_(ParseOptions(options, settings_)) {}

TableFeed::~TableFeed() = default;

absl::Status TableFeed::Read(const v1::Table& piece, bool last, TableSink& sink) {
  if (!filter_) filter_.emplace(policy_, settings_, sink);
  if (status_.ok()) status_ = ReadPiece(piece, last, *filter_);
  if (status_.ok() && last) status_ = filter_->Finish();
  return status_;
}

absl::Status TableFeed::ReadPiece(const v1::Table& piece, bool last, RowFilter& sink) {
  const bool csv = csv_ != nullptr || !piece.csv().empty();
  const int forms = csv + !piece.rows().empty() + !piece.columns().empty();
  if (forms > 1 || (csv && rows_ > 0)) {
    return absl::InvalidArgumentError("a table takes one form only: rows, columns or csv");
  }
  if (!csv) return piece.columns().empty() ? ReadRows(piece, sink) : ReadColumns(piece, sink);
  if (csv_ == nullptr) {
    std::vector<std::string_view> names;
    for (const Feature& feature : wanted_) names.push_back(feature.name);
    csv_ = std::make_unique<CsvReader>(settings_, limits_, std::move(names), sink);
  }
  return csv_->Read(piece.csv(), last);
}

// Each row answers for its own columns, so that it fares the same in any batch.
absl::Status TableFeed::ReadRows(const v1::Table& piece, TableSink& sink) {
  Fields fields;
  std::vector<std::string_view> bound;
  std::vector<Cell> cells;
  for (const Struct& row : piece.rows()) {
    ++rows_;
    NSNT_RETURN_IF_ERROR(limits_.CheckSize(1, row.fields_size()));
    SortFields(row, fields);
    if (bound.empty() || !std::ranges::equal(bound, fields, {}, {}, &Fields::value_type::first)) {
      bound.clear();
      for (const auto& field : fields) bound.push_back(field.first);
      Header header(bound);
      if (const absl::Status status = sink.Bind(header, {}); !status.ok()) {
        bound.clear();
        NSNT_RETURN_IF_ERROR(sink.AddBadRow({}, rows_, Advice("row ", rows_, ": ", status)));
        continue;
      }
    }
    cells.clear();
    for (const auto& field : fields) cells.push_back(ToCell(*field.second));
    NSNT_RETURN_IF_ERROR(sink.AddRow(cells, rows_));
  }
  return absl::OkStatus();
}

absl::Status TableFeed::ReadColumns(const v1::Table& piece, TableSink& sink) {
  const v1::Column& first = piece.columns(0);
  const int rows = CellCount(first);
  NSNT_RETURN_IF_ERROR(limits_.CheckSize(rows, piece.columns_size()));
  std::vector<std::string_view> names;
  absl::InlinedVector<PackedColumn, 64> columns;  // Spares most calls a large allocation.
  names.reserve(piece.columns_size());
  columns.reserve(piece.columns_size());
  for (const v1::Column& column : piece.columns()) {
    NSNT_RETURN_IF_ERROR(CheckForm(column));
    if (const int size = CellCount(column); size != rows) {
      return absl::InvalidArgumentError(absl::StrCat("column ", QuoteText(column.name()), " has ",
                                                     size, " rows but column ",
                                                     QuoteText(first.name()), " has ", rows));
    }
    names.push_back(column.name());
    const auto& texts = column.codes().empty() ? column.texts() : column.dictionary();
    columns.push_back({SpanOf(column.numbers()), SpanOf(texts), SpanOf(column.codes())});
  }
  Header header(std::move(names));
  NSNT_RETURN_IF_ERROR(sink.Bind(header, {}));
  rows_ += rows;
  return sink.AddColumns(columns, rows, rows_ - rows + 1);
}

}  // namespace nsnt
