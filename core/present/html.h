// Markup for the report. Text goes in, and stays text.
#ifndef NSNT_CORE_PRESENT_HTML_H_
#define NSNT_CORE_PRESENT_HTML_H_

#include <string>

#include "core/present/plain_text.h"

namespace nsnt::html {

// `text` as the content of an element. Control characters are spelled out.
std::string Escaped(const std::string& text);

// <tag>text</tag>, escaped.
std::string Element(const char* tag, const std::string& text);

// Lines that must be read exactly, such as a formula. Line breaks are kept.
std::string Code(const std::string& lines);

// With its title and note. An empty first row leaves the columns unnamed.
std::string Table(const TextTable& table);

// A whole page around `body`, which is markup. It can load and run nothing, and fits paper's width.
std::string Page(const std::string& title, const std::string& body);

}  // namespace nsnt::html

#endif  // NSNT_CORE_PRESENT_HTML_H_
