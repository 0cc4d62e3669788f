// Answers `thimble prove --against` with LLVM's ConstantRange. docs/reference/prove.md describes the protocol.
//
//   clang++-22 -O1 examples/constant-range.cpp $(llvm-config-22 --cxxflags --ldflags --libs) -o constant-range
//   thimble prove --against ./constant-range

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/ConstantRange.h>

#include <iostream>
#include <map>
#include <optional>
#include <string>

using namespace llvm;

namespace {

constexpr StringLiteral Greeting = "thimble-ranges 1";

struct Question {
  StringRef Opcode, Flags;
  unsigned ResultWidth;
  SmallVector<ConstantRange, 3> Operands;

  bool has(StringRef Flag) const { return Flags.contains(Flag); }

  // OverflowingBinaryOperator and TruncInst number these alike.
  unsigned noWrap() const { return (has("nuw") ? 1 : 0) | (has("nsw") ? 2 : 0); }
};

// As "i8".
unsigned parseWidth(StringRef Type) { return std::stoi(Type.drop_front().str()); }

// As "i8:250..3". The protocol includes both ends, and ConstantRange excludes the upper one.
ConstantRange parseRange(StringRef Text) {
  auto [Type, Ends] = Text.split(':');
  auto [First, Last] = Ends.split("..");
  unsigned Width = parseWidth(Type);
  return ConstantRange::getNonEmpty(APInt(Width, First, 10), APInt(Width, Last, 10) + 1);
}

Question parseQuestion(StringRef Line) {
  SmallVector<StringRef, 6> Words;
  Line.split(Words, ' ');
  Question Q{Words[0], Words[1], parseWidth(Words[2]), {}};
  for (StringRef Word : drop_begin(Words, 3))
    Q.Operands.push_back(parseRange(Word));
  return Q;
}

std::string format(const std::optional<ConstantRange> &Range) {
  if (!Range)
    return "unsupported";
  if (Range->isEmptySet() || Range->isFullSet())
    return Range->isEmptySet() ? "empty" : "full";
  return toString(Range->getLower(), 10, false) + ".." + toString(Range->getUpper() - 1, 10, false);
}

ConstantRange boolean(bool Always, bool Never) {
  return Always || Never ? ConstantRange(APInt(1, Always)) : ConstantRange::getFull(1);
}

template <typename T> const T *lookUp(const std::map<StringRef, T> &Table, StringRef Name) {
  auto Entry = Table.find(Name);
  return Entry == Table.end() ? nullptr : &Entry->second;
}

std::optional<ConstantRange> unary(const Question &Q, const ConstantRange &A) {
  if (Q.Opcode == "trunc")
    return A.truncate(Q.ResultWidth, Q.noWrap());
  if (Q.Opcode == "zext")
    return (Q.has("nneg") ? A.intersectWith(ConstantRange::getFull(A.getBitWidth()).abs(true)) : A)
        .zeroExtend(Q.ResultWidth);
  if (Q.Opcode == "sext")
    return A.signExtend(Q.ResultWidth);
  if (Q.Opcode == "abs")
    return A.abs(Q.has("edge_poison"));
  if (Q.Opcode == "ctlz")
    return A.ctlz(Q.has("edge_poison"));
  if (Q.Opcode == "cttz")
    return A.cttz(Q.has("edge_poison"));
  if (Q.Opcode == "ctpop")
    return A.ctpop();
  return std::nullopt;
}

using CR = ConstantRange;

const std::map<StringRef, CR (CR::*)(const CR &) const> Plain = {
    {"add", &CR::add},           {"sub", &CR::sub},           {"mul", &CR::multiply},      {"shl", &CR::shl},
    {"udiv", &CR::udiv},         {"sdiv", &CR::sdiv},         {"urem", &CR::urem},         {"srem", &CR::srem},
    {"lshr", &CR::lshr},         {"ashr", &CR::ashr},         {"and", &CR::binaryAnd},     {"or", &CR::binaryOr},
    {"xor", &CR::binaryXor},     {"smin", &CR::smin},         {"smax", &CR::smax},         {"umin", &CR::umin},
    {"umax", &CR::umax},         {"uadd.sat", &CR::uadd_sat}, {"sadd.sat", &CR::sadd_sat}, {"usub.sat", &CR::usub_sat},
    {"ssub.sat", &CR::ssub_sat}};

const std::map<StringRef, CR (CR::*)(const CR &, unsigned, CR::PreferredRangeType) const> WithNoWrap = {
    {"add", &CR::addWithNoWrap}, {"sub", &CR::subWithNoWrap}, {"mul", &CR::multiplyWithNoWrap},
    {"shl", &CR::shlWithNoWrap}};

const std::map<StringRef, CR::OverflowResult (CR::*)(const CR &) const> Overflows = {
    {"uadd.with.overflow", &CR::unsignedAddMayOverflow}, {"sadd.with.overflow", &CR::signedAddMayOverflow},
    {"usub.with.overflow", &CR::unsignedSubMayOverflow}, {"ssub.with.overflow", &CR::signedSubMayOverflow},
    {"umul.with.overflow", &CR::unsignedMulMayOverflow}};

const std::map<StringRef, CmpInst::Predicate> Predicates = {
    {"icmp.eq", CmpInst::ICMP_EQ},   {"icmp.ne", CmpInst::ICMP_NE},   {"icmp.ult", CmpInst::ICMP_ULT},
    {"icmp.ule", CmpInst::ICMP_ULE}, {"icmp.ugt", CmpInst::ICMP_UGT}, {"icmp.uge", CmpInst::ICMP_UGE},
    {"icmp.slt", CmpInst::ICMP_SLT}, {"icmp.sle", CmpInst::ICMP_SLE}, {"icmp.sgt", CmpInst::ICMP_SGT},
    {"icmp.sge", CmpInst::ICMP_SGE}};

// ConstantRange has no use for `exact` and `samesign`. Ignoring a flag is sound, since it only adds poison.
std::optional<ConstantRange> binary(const Question &Q, const ConstantRange &A, const ConstantRange &B) {
  if (Q.has("disjoint"))
    return A.binaryOr(B).intersectWith(A.addWithNoWrap(B, 3));
  if (auto *Method = lookUp(WithNoWrap, Q.Opcode); Method && Q.noWrap())
    return (A.**Method)(B, Q.noWrap(), CR::Smallest);
  if (auto *Method = lookUp(Plain, Q.Opcode))
    return (A.**Method)(B);
  if (auto *Predicate = lookUp(Predicates, Q.Opcode))
    return boolean(A.icmp(*Predicate, B), A.icmp(CmpInst::getInversePredicate(*Predicate), B));
  if (auto *Method = lookUp(Overflows, Q.Opcode)) {
    CR::OverflowResult Result = (A.**Method)(B);
    bool Never = Result == CR::OverflowResult::NeverOverflows;
    return boolean(!Never && Result != CR::OverflowResult::MayOverflow, Never);
  }
  return std::nullopt;
}

std::optional<ConstantRange> answer(const Question &Q) {
  const auto &Operands = Q.Operands;
  if (Q.Opcode == "select") {
    const APInt *Condition = Operands[0].getSingleElement();
    return Condition ? Operands[Condition->isOne() ? 1 : 2] : Operands[1].unionWith(Operands[2]);
  }
  return Operands.size() == 1 ? unary(Q, Operands[0]) : binary(Q, Operands[0], Operands[1]);
}

} // namespace

int main() {
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  std::string Line;
  if (!std::getline(std::cin, Line) || Line != Greeting) {
    std::cerr << "the first line must be `" << Greeting.str() << "`\n";
    return 2;
  }
  std::cout << Line << std::endl;
  while (std::getline(std::cin, Line)) {
    std::cout << format(answer(parseQuestion(Line))) << '\n';
    // Questions come in batches, so one write can answer many.
    if (std::cin.rdbuf()->in_avail() <= 0)
      std::cout.flush();
  }
}
