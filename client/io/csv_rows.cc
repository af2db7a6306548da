#include "client/io/csv_rows.h"

#include <csv.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/exec/status_macros.h"

namespace localmass::io {
namespace {

constexpr size_t kLongestLine = 256 << 20;
// Shorter lines are copied, since their index would be hardly smaller.
constexpr size_t kShortestLineInPlace = 128;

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

// Yields lines with their ends, which may be LF, CRLF or CR. It gives up on a
// line soon after kLongestLine.
class Lines {
 public:
  explicit Lines(absl::string_view text) : text_(text) {}

  size_t position() const { return start_; }
  bool done() const { return start_ == text_.size(); }
  absl::string_view Peek() const { return Lines(*this).Next(); }
  absl::string_view Next() {
    const absl::string_view rest = text_.substr(start_);
    const absl::string_view line = rest.substr(0, LengthOfLine(rest));
    start_ += line.size();
    return line;
  }

 private:
  // A piece at a time, because a file may have only one of the two marks.
  static size_t LengthOfLine(absl::string_view text) {
    constexpr size_t kPiece = 2048;
    size_t at = 0;
    for (; at < text.size() && at <= kLongestLine; at += kPiece) {
      const absl::string_view piece = text.substr(at, kPiece);
      const size_t feed = piece.find('\n');
      const size_t end = std::min(feed, piece.substr(0, feed).find('\r'));
      if (end == piece.npos) continue;
      return at + end + (text.substr(at + end, 2) == "\r\n" ? 2 : 1);
    }
    return at;
  }

  absl::string_view text_;
  size_t start_ = 0;
};

// Whether single spaces alone separate its cells.
bool IsEvenlySpaced(absl::string_view line) {
  return absl::c_none_of(absl::string_view("[\t\v\f"),
                         [&](char c) { return absl::StrContains(line, c); }) &&
         memmem(line.data(), line.size(), "  ", 2) == nullptr;
}

}  // namespace

// Feeds libcsv a line at a time, because it knows neither lines nor comments,
// and only as far as the last quote, because it is slow.
class CsvRows::Builder {
 public:
  Builder(char separator, bool in_place, CsvRows& rows)
      : rows_(rows), separator_(separator), in_place_(in_place) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
  }
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder() { csv_free(&parser_); }

  absl::Status Add(Lines& lines) {
    const absl::string_view line = lines.Next();
    ++line_;
    if (line.size() > kLongestLine) {
      return absl::InvalidArgumentError(
          absl::StrCat("line ", line_, " is longer than the limit of 256 MiB"));
    }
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
    // With spaces, what follows a quote is a copy of the file's line.
    if (in_place_ && line.size() >= kShortestLineInPlace &&
        !(separator_ == kSpaces && in_row_)) {
      if (separator_ != kSpaces) return LeaveInPlace(line);
      const absl::string_view words = Trimmed(line);
      if (IsEvenlySpaced(words)) return LeaveInPlace(words);
    }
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

  void LeaveInPlace(absl::string_view line) {
    rows_.tails_.resize(rows_.size());
    rows_.tails_.push_back(rows_.in_place_.Add(line));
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
    if (rows_.tails_.size() > row) rows_.tails_.pop_back();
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
  bool in_place_;
  csv_parser parser_;
  size_t line_ = 0;
  size_t first_line_ = 0;  // Of the row being read.
  bool in_row_ = false;    // In one that libcsv has begun.
};

absl::StatusOr<CsvRows> CsvRows::Split(absl::string_view text, char separator,
                                       size_t max_rows) {
  CsvRows rows;
  if (max_rows == SIZE_MAX) rows.bytes_.reserve(text.size() + 1);
  Builder builder(separator, /*in_place=*/false, rows);
  for (Lines lines(text); !lines.done() && rows.size() < max_rows;) {
    absl::Status status = builder.Add(lines);
    if (!status.ok()) return status;
  }
  absl::Status status = builder.Finish();
  if (!status.ok()) return status;
  return rows;
}

absl::StatusOr<CsvRows> CsvRows::SplitInPlace(const FileBytes& file,
                                              char separator,
                                              const ReadProgress& progress) {
  constexpr size_t kBytesInStep = 64 << 20;
  CsvRows rows;
  rows.in_place_ = CellsInPlace(file, separator);
  rows.bytes_.reserve(std::min(file.size() + 1, kBytesInStep));
  Builder builder(separator, /*in_place=*/true, rows);
  size_t released = 0;
  for (Lines lines(file.view()); !lines.done();) {
    LOCALMASS_RETURN_IF_ERROR(builder.Add(lines));
    if (lines.position() - released < kBytesInStep) continue;
    file.Release(released, lines.position());
    released = lines.position();
    if (progress) progress(static_cast<int64_t>(released), std::ssize(file));
  }
  LOCALMASS_RETURN_IF_ERROR(builder.Finish());
  return rows;
}

void CsvRows::GetCells(size_t row,
                       std::vector<absl::string_view>& cells) const {
  cells.clear();
  for (size_t i = 0; i < CopiedCells(row); ++i) cells.push_back(Cell(row, i));
  if (CellsLeftInPlace(row) == 0) return;
  in_place_.AppendCells(tails_[row], cells);
  for (absl::string_view& cell : cells) cell = Trimmed(cell);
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
