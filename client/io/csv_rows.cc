#include "client/io/csv_rows.h"

#include <csv.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace localmass::io {
namespace {

bool IsComment(absl::string_view text) {
  return text == "#" || absl::StartsWith(text, "# ");
}

// A line that starts with "#", and not with a spreadsheet's "#N/A" or "#NUM!".
bool StartsWithMark(absl::string_view text) {
  if (!absl::StartsWith(text, "#")) return false;
  const absl::string_view word =
      text.substr(0, text.find_first_of(",;\t \r\n"));
  return word != "#N/A" && word.back() != '!' && word.back() != '?';
}

// Such as "sep=;", which some programs put first for the sake of Excel.
bool NamesTheSeparator(absl::string_view line) {
  return line.size() <= 5 && absl::StartsWith(line, "sep=");
}

// Yields lines with their ends, which may be LF, CRLF or CR.
class Lines {
 public:
  explicit Lines(absl::string_view text) : text_(text) {}

  bool done() const { return start_ == text_.size(); }
  absl::string_view Peek() const { return Lines(*this).Next(); }
  absl::string_view Next() {
    if (done()) return {};
    if (start_ == past_feed_) {
      past_feed_ = std::min(text_.find('\n', start_), text_.size() - 1) + 1;
    }
    absl::string_view line = text_.substr(start_, past_feed_ - start_);
    const size_t carriage = line.find('\r');
    if (carriage != line.npos && line.substr(carriage) != "\r\n") {
      line = line.substr(0, carriage + 1);
    }
    start_ += line.size();
    return line;
  }

 private:
  absl::string_view text_;
  size_t start_ = 0;
  size_t past_feed_ = 0;
};

}  // namespace

// Feeds libcsv a line at a time, because it knows neither lines nor comments,
// and only as far as the last quote, because it is slow.
class CsvRows::Builder {
 public:
  Builder(char separator, CsvRows& rows) : rows_(rows), separator_(separator) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
  }
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder() { csv_free(&parser_); }

  absl::Status Add(Lines& lines) {
    const absl::string_view line = lines.Next();
    ++line_;
    if (!in_row_) {
      first_line_ = line_;
      const absl::string_view words =
          separator_ == kSpaces ? absl::StripAsciiWhitespace(line)
                                : absl::StripTrailingAsciiWhitespace(line);
      if (IsComment(words) ||
          (StartsWithMark(words) && CannotBeARow(words, lines))) {
        AddComment(words);
        return absl::OkStatus();
      }
      if (words.empty() || (line_ == 1 && NamesTheSeparator(words))) {
        rows_.gaps_.push_back(rows_.size());
        return absl::OkStatus();
      }
    }
    if (in_row_ || absl::StrContains(line, '"')) {
      if (separator_ != kSpaces) return AddQuoted(line);
      return AddQuoted(absl::StrReplaceAll(line, {{"\t", " "}}));
    }
    AddPlain(line);
    return absl::OkStatus();
  }

  absl::Status Finish() {
    csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    return csv_fini(&parser_, OnCell, OnRowEnd, this) == 0 ? absl::OkStatus()
                                                           : OpenQuote();
  }

 private:
  // Of a line such as "#seed=1". Directly above the values it may be the
  // header.
  bool CannotBeARow(absl::string_view line, const Lines& lines) const {
    if (separator_ == kSpaces) return true;
    if (rows_.size() > 0) {
      return !absl::StrContains(line, separator_) &&
             absl::StrContains(line, '=');
    }
    const absl::string_view next = lines.Peek();
    return StartsWithMark(next) || (!absl::StrContains(line, separator_) &&
                                    absl::StrContains(next, separator_));
  }

  void AddSpaced(absl::string_view line) {
    size_t start = 0;
    bool in_brackets = false;
    for (size_t at = 0; at <= line.size(); ++at) {
      if (at < line.size() && (in_brackets || !IsSpace(line[at]))) {
        in_brackets = line[at] == '[' || (in_brackets && line[at] != ']');
        continue;
      }
      if (at > start) rows_.AddCell(line.substr(start, at - start));
      start = at + 1;
    }
    EndRow();
  }

  absl::Status AddQuoted(absl::string_view line) {
    // A stray quote is harmless within a line, but not once it swallows others.
    csv_set_opts(&parser_, in_row_ ? CSV_STRICT : 0);
    in_row_ = true;
    const auto feed = [&](size_t bytes) {
      csv_parse(&parser_, line.data(), bytes, OnCell, OnRowEnd, this);
      line.remove_prefix(bytes);
      return csv_error(&parser_) == CSV_SUCCESS;
    };
    if (const size_t cut = line.find(separator_, line.rfind('"'));
        cut != line.npos) {
      if (!feed(cut)) return OpenQuote();
      const size_t cells = rows_.cell_starts_.size();
      if (!feed(1)) return OpenQuote();
      // Otherwise that separator was within the quotes.
      if (rows_.cell_starts_.size() > cells) {
        csv_fini(&parser_, nullptr, nullptr, nullptr);
        AddPlain(line);
        return absl::OkStatus();
      }
    }
    return feed(line.size()) ? absl::OkStatus() : OpenQuote();
  }

  // The rest of a row, with no quote in it.
  void AddPlain(absl::string_view line) {
    if (separator_ == kSpaces) return AddSpaced(line);
    if (absl::EndsWith(line, "\n") || absl::EndsWith(line, "\r")) {
      line.remove_suffix(1);
    }
    const size_t start = rows_.bytes_.size();
    for (size_t at = line.find(separator_); at != line.npos;
         at = line.find(separator_, at + 1)) {
      rows_.cell_starts_.push_back(start + at + 1);
    }
    rows_.AddCell(line);
    EndRow();
  }

  static void OnCell(void* bytes, size_t size, void* self) {
    Builder& builder = *static_cast<Builder*>(self);
    // libcsv sees an empty cell between any two spaces.
    if (size == 0 && builder.separator_ == kSpaces) return;
    builder.rows_.AddCell({static_cast<char*>(bytes), size});
  }

  static void OnRowEnd(int /*terminator*/, void* self) {
    static_cast<Builder*>(self)->EndRow();
  }

  void EndRow() {
    // "" alone on a line is no empty row, but how pandas writes a missing
    // value.
    const bool quoted = std::exchange(in_row_, false);
    const size_t row = rows_.size();
    rows_.row_starts_.push_back(rows_.cell_starts_.size() - 1);
    const size_t width = rows_.Width(row);
    // A spreadsheet may have quoted a comment.
    if (width == 1 && IsComment(rows_.Cell(row, 0))) {
      AddComment(rows_.Cell(row, 0));
    } else if (width == 0 && !(quoted && rows_.CellCount(row) == 1)) {
      rows_.gaps_.push_back(row);
    } else {
      rows_.lines_.push_back(line_);
      return;
    }
    rows_.row_starts_.pop_back();
    rows_.cell_starts_.resize(rows_.row_starts_.back() + 1);
    rows_.bytes_.resize(rows_.cell_starts_.back());
  }

  void AddComment(absl::string_view line) {
    line = line.substr(1, line.find_last_not_of(",;\t"));
    rows_.comments_.push_back(
        {rows_.size(), std::string(absl::StripAsciiWhitespace(line))});
  }

  absl::Status OpenQuote() const {
    return absl::InvalidArgumentError(
        absl::StrCat("line ", first_line_, ": a quote is never closed"));
  }

  CsvRows& rows_;
  char separator_;
  csv_parser parser_;
  size_t line_ = 0;
  size_t first_line_ = 0;  // Of the row being read.
  bool in_row_ = false;    // In one that libcsv has begun.
};

absl::StatusOr<CsvRows> CsvRows::Split(absl::string_view text, char separator,
                                       size_t max_rows) {
  // Places in the text are kept in 32 bits.
  if (text.size() > size_t{2} << 30) {
    return absl::InvalidArgumentError("a table may take at most 2 GiB");
  }
  CsvRows rows;
  if (max_rows == SIZE_MAX) rows.bytes_.reserve(text.size() + 1);
  Builder builder(separator, rows);
  for (Lines lines(text); !lines.done() && rows.size() < max_rows;) {
    absl::Status status = builder.Add(lines);
    if (!status.ok()) return status;
  }
  absl::Status status = builder.Finish();
  if (!status.ok()) return status;
  return rows;
}

void CsvRows::AddCell(absl::string_view text) {
  bytes_.append(text.data(), text.size()).push_back(',');
  cell_starts_.push_back(bytes_.size());
}

void CsvRows::EndRow(size_t line) {
  row_starts_.push_back(cell_starts_.size() - 1);
  lines_.push_back(line);
}

size_t CsvRows::Width(size_t row) const {
  size_t width = CellCount(row);
  while (width > 0 && Cell(row, width - 1).empty()) --width;
  return width;
}

}  // namespace localmass::io
