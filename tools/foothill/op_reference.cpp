#include "op_reference.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "common/json.h"
#include "support/format.h"

namespace foothill::tool {
namespace {

using graph::PortKind;

constexpr size_t kLineWidth = 100;

constexpr std::string_view kPageStart = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Foothill operators</title>
<style>
  :root { color-scheme: light dark; font: 16px/1.45 system-ui, sans-serif; }
  body { max-width: 62rem; margin: 0 auto; padding: 0 1rem 4rem; }
  header { position: sticky; top: 0; padding: .75rem 0; background: Canvas; }
  input { box-sizing: border-box; width: 100%; padding: .5rem; font: inherit; }
  main { display: flex; flex-direction: column; }
  section { border-top: 1px solid #8886; padding-bottom: 1rem; scroll-margin-top: 6rem; }
  h2 { margin: .75rem 0 0; font-size: 1.2rem; }
  h2 a { color: inherit; text-decoration: none; }
  small, output, th { color: GrayText; font-weight: normal; text-align: left; }
  th, td { padding: .1rem 1rem .1rem 0; vertical-align: top; }
</style>
<h1>Foothill operators <small>)" FOOTHILL_VERSION R"(</small></h1>
<header>
<input type="search" aria-label="Search" placeholder="Search names, ports, types and text" autofocus>
<output></output>
</header>
<main>
)";

// Operators with a word in their name come before those that only mention it.
constexpr std::string_view kPageEnd = R"(</main>
<script>
const box = document.querySelector("input");
const entries = [...document.querySelectorAll("section")].map(section => ({
  section,
  name: section.querySelector("a").textContent.toLowerCase(),
  text: section.textContent.toLowerCase(),
}));
function search() {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  let count = 0;
  for (const {section, name, text} of entries) {
    section.hidden = !words.every(word => text.includes(word));
    section.style.order = words.includes(name) ? 0 : words.some(w => name.includes(w)) ? 1 : 2;
    if (!section.hidden) count++;
  }
  document.querySelector("output").textContent = `${count} of ${entries.length}`;
}
box.addEventListener("input", search);
search();
</script>
</html>
)";

// A line of an operator's table.
struct Row {
  std::string_view role;
  std::string name;
  std::string details;
};

std::string types_text(DTypeSet types) {
  const std::vector<DType> members = types.members();
  if (members == kAnyType.members()) return "any type";
  if (members == kStorable.members()) return "any type, the narrow ones too";
  graph::Strings names;
  for (const DType dtype : members) names.emplace_back(numpy_name(dtype));
  return join(names);
}

std::string default_text(const graph::AttrDef& attr) { return attribute_json(attr.value).dump(); }

std::vector<Row> rows_of(const graph::OpDef& def) {
  std::vector<Row> rows;
  for (const graph::PortDef& port : def.inputs) {
    rows.push_back({"input", port.name,
                    format("{}{}: {}", kind_name(port), port.updated ? ", updated in place" : "",
                           types_text(port.types))});
  }
  for (const graph::PortDef& port : def.outputs) {
    rows.push_back({"output", port.name,
                    port.kind == PortKind::kRequired ? "" : std::string(kind_name(port))});
  }
  for (const graph::AttrDef& attr : def.attributes) {
    const std::string without_default = attr.required ? "required" : "optional";
    rows.push_back({"attribute", attr.name,
                    format("{}, {}", graph::attribute_type_name(attr.value),
                           attr.has_default ? "default " + default_text(attr) : without_default)});
  }
  for (const graph::PortDef& port : def.subgraphs) {
    rows.push_back({"subgraph", port.name, std::string(kind_name(port))});
  }
  return rows;
}

std::string origin_text(const graph::OpDef& def) {
  if (def.domain == graph::kGeDomain) return format("GE, in {}", def.header);
  return format("ONNX{}, from opset {}", def.domain == graph::kOnnxDomain ? "" : " " + def.domain,
                def.since);
}

// `text` after `lead`, in lines that start in the same column.
std::string wrapped(std::string lead, const std::string& text) {
  const size_t indent = lead.size();
  std::string lines;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (lead.size() > indent && lead.size() + 1 + word.size() > kLineWidth) {
      lines += std::exchange(lead, std::string(indent, ' ')) + "\n";
    }
    lead += " " + word;
  }
  return lines + lead.substr(0, lead.find_last_not_of(' ') + 1) + "\n";
}

graph::Strings port_names(const std::vector<graph::PortDef>& ports) {
  graph::Strings names;
  for (const graph::PortDef& port : ports) {
    names.push_back(port.name);
    if (port.kind == PortKind::kOptional) names.back() += "?";
    if (port.kind == PortKind::kDynamic) names.back() += "...";
  }
  return names;
}

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text) {
    const bool is_markup = c == '&' || c == '<' || c == '>' || c == '"';
    html += is_markup ? format("&#{};", int{c}) : std::string(1, c);
  }
  return html;
}

// What is between backquotes is code.
std::string doc_html(const std::string& doc) {
  std::string html;
  std::istringstream pieces(escaped(doc));
  bool is_code = false;
  for (std::string piece; std::getline(pieces, piece, '`'); is_code = !is_code) {
    html += is_code ? format("<code>{}</code>", piece) : piece;
  }
  return html;
}

std::string entry_html(const graph::OpDef& def) {
  const std::string id = def.domain == graph::kGeDomain
                             ? def.type
                             : format("{}-{}-{}", def.domain, def.type, def.since);
  std::string html = format(
      "<section id=\"{0}\">\n<h2><a href=\"#{0}\">{1}</a> <small>{2}</small></h2>\n<p>{3}</p>\n"
      "<table>\n",
      escaped(id), escaped(def.type), escaped(origin_text(def)), doc_html(def.doc));
  for (const Row& row : rows_of(def)) {
    html += format("<tr><th>{}</th> <td><code>{}</code></td> <td>{}</td></tr>\n", row.role,
                   escaped(row.name), escaped(row.details));
  }
  return html + "</table>\n</section>\n";
}

}  // namespace

std::string_view kind_name(const graph::PortDef& port) {
  if (port.kind == PortKind::kRequired) return "required";
  return port.kind == PortKind::kOptional ? "optional" : "dynamic";
}

std::string prototype_line(const graph::OpDef& def) {
  graph::Strings parameters = port_names(def.inputs);
  for (const graph::AttrDef& attr : def.attributes) {
    parameters.push_back(format("{}{}: {}", attr.name, attr.required || attr.has_default ? "" : "?",
                                graph::attribute_type_name(attr.value)));
    if (attr.has_default) parameters.back() += " = " + default_text(attr);
  }
  for (const std::string& name : port_names(def.subgraphs)) parameters.push_back(name + ": Graph");
  const std::string opset = def.domain == graph::kGeDomain ? "" : format("-{}", def.since);
  return format("{:5} {}{}({}) -> {}\n", def.domain, def.type, opset, join(parameters),
                join(port_names(def.outputs)));
}

std::string doc_text(const graph::OpDef& def) {
  return def.doc.empty() ? "" : wrapped("       ", def.doc);
}

std::string entry_text(const graph::OpDef& def) {
  std::string text = format("{} ({})\n", def.type, origin_text(def));
  if (!def.doc.empty()) text += wrapped(" ", def.doc) + "\n";
  const std::vector<Row> rows = rows_of(def);
  size_t width = 0;
  for (const Row& row : rows) width = std::max(width, row.name.size());
  for (const Row& row : rows) {
    text += wrapped(format("  {:9}  {:{}} ", row.role, row.name, width), row.details);
  }
  return text;
}

std::string reference_page(const OpDefs& defs) {
  std::string page(kPageStart);
  for (const graph::OpDefPtr& def : defs) page += entry_html(*def);
  return page.append(kPageEnd);
}

}  // namespace foothill::tool
