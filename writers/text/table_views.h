// The five ways to draw a Table.

#ifndef RINGTRACE_WRITERS_TEXT_TABLE_VIEWS_H_
#define RINGTRACE_WRITERS_TEXT_TABLE_VIEWS_H_

#include <string>
#include <vector>

#include "writers/text/table.h"

namespace ringtrace::internal {

// Its columns also line up as plain text. It ends in a blank line.
std::string TableMarkdown(const Table& table);

// For a terminal: a line of headings, then one for each row. A column in which
// no cell is known is left out.
// To fit `width` it shortens texts and leaves out spare columns. What still
// does not fit goes on below.
std::vector<std::string> TableTextLines(const Table& table,
                                        size_t width = SIZE_MAX);

std::string TableCsv(const Table& table);

// An array with an object for each row.
std::string TableJson(const Table& table);

// JSON for the scripts of the HTML page: the Table of report/html/data.js.
std::string TableForPage(const Table& table);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_TABLE_VIEWS_H_
