#include <gemmi/read_cif.hpp>

#include "common/protocol/project.hpp"
#include "common/xml/xml_file.hpp"
#include "core/topology/topology.hpp"

namespace foldpost::core {
namespace {

namespace cif = gemmi::cif;

/// The first of those columns that the row has a value in.
std::string first_of(const cif::Table::Row& row, std::initializer_list<int> columns) {
  for (const int column : columns) {
    if (row.has2(column)) return row.str(column);
  }
  return {};
}

// gemmi's own structure would regroup the atoms by residue, and they must keep their order.
Topology topology_in(cif::Block& block) {
  enum : std::uint8_t {
    label_atom,
    label_residue,
    label_chain,
    label_number,
    element,
    atom,
    residue,
    chain,
    number,
    insertion,
    record,
    model
  };
  Topology topology;
  std::map<std::array<std::string, 3>, int> by_label;
  std::optional<std::string> first_model;
  std::string last_chain;
  for (const auto row :
       block.find("_atom_site.",
                  {"label_atom_id", "label_comp_id", "label_asym_id", "?label_seq_id",
                   "?type_symbol", "?auth_atom_id", "?auth_comp_id", "?auth_asym_id",
                   "?auth_seq_id", "?pdbx_PDB_ins_code", "?group_PDB", "?pdbx_PDB_model_num"})) {
    if (!first_model) first_model = first_of(row, {model});
    if (first_of(row, {model}) != first_model) break;
    if (std::exchange(last_chain, row.str(label_chain)) != row.str(label_chain) &&
        !topology.atoms.empty())
      topology.atoms.back().ends_chain = true;
    by_label.try_emplace({row.str(label_chain), first_of(row, {label_number}), row.str(label_atom)},
                         topology.atoms.size());
    const std::string chain_name = first_of(row, {chain, label_chain});
    const std::string digits = first_of(row, {number, label_number});
    topology.atoms.push_back(
        {.name = first_of(row, {atom, label_atom}),
         .element = first_of(row, {element}),
         .residue = {.name = first_of(row, {residue, label_residue}),
                     .chain = chain_name,
                     .segment = chain_name.size() > 1 ? chain_name : "",
                     .number = digits.empty() ? 0 : parse_integer("a residue's number", digits),
                     .insertion = (first_of(row, {insertion}) + ' ').front(),
                     .is_hetero = first_of(row, {record}) == "HETATM"}});
  }
  for (const auto row :
       block.find("_struct_conn.", {"ptnr1_label_asym_id", "ptnr1_label_seq_id",
                                    "ptnr1_label_atom_id", "ptnr2_label_asym_id",
                                    "ptnr2_label_seq_id", "ptnr2_label_atom_id", "conn_type_id"})) {
    const auto one = by_label.find({row.str(0), row.str(1), row.str(2)});
    const auto other = by_label.find({row.str(3), row.str(4), row.str(5)});
    const bool is_covalent = row.str(6).starts_with("covale") || row.str(6) == "disulf";
    if (is_covalent && one != by_label.end() && other != by_label.end())
      topology.bonds.insert(std::minmax(one->second, other->second));
  }
  return topology;
}

}  // namespace

Topology read_mmcif(const fs::path& path) {
  std::string text = read_unpacked(path, kMaxInputBytes);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  try {
    cif::Document document = gemmi::read_cif_from_memory(text.data(), text.size(), "line");
    return document.blocks.empty() ? Topology() : topology_in(document.blocks.front());
  } catch (const std::runtime_error& fault) {
    throw BadInput("{} is not a whole mmCIF file ({}): write or copy it again", path, fault.what());
  }
}

}  // namespace foldpost::core
