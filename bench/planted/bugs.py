"""The planted bugs. Each replaces one piece of text, which must occur just once in its file.

In a replacement, `BUG` is true when that bug is switched on, and `OLD` stands for the text that is replaced. With `BUG`
false, the replacement must do what the old text does.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bug:
    name: str
    part: str
    #: What goes wrong, with the GCC (PR) or LLVM (#) report of the same kind.
    mistake: str
    file: str
    old: str
    new: str
    #: The operator to prove, if the bug is in code that `thimble prove` covers.
    operator: str | None = None


def instead(wrong: str) -> str:
    """The replacement for an expression that the bug turns into another."""
    return f"(if BUG {{ {wrong} }} else {{ OLD }})"


KERNEL = "impl/range/src/kernel/"
RANGE = "impl/range/src/"
RANGER = "impl/ranger/src/"
PASSES = "impl/passes/src/"
RULES = "spec/certificate/src/linear/"
ORACLE = "oracle/rounds/src/"
SIMULATOR = "oracle/simulation/src/"
COMPARISON = SIMULATOR + "comparison"

BUGS = [
    Bug("sum-wraps", "range-ops", "a sum that goes all the way round is taken for an arc",
        KERNEL + "sum.rs", "W::decide(overflows(Overflow::UAdd, &a.span(), &b.span()))", "!BUG && OLD", "add"),
    Bug("sub-backward", "range-ops", "`a - b` is solved for `b` as if it commuted (PR107879)",
        KERNEL + "sum.rs", "wrapping(true, a, result, out)", instead("wrapping(true, result, a, out)"), "sub"),
    Bug("div-backward", "range-ops", "a division is inverted by a product, without the remainder (PR107879)",
        KERNEL + "quotient.rs", "if exact { high }", "if exact || BUG { high }", "udiv"),
    Bug("ashr-negative", "range-ops", "`ashr` shifts zeros into a negative number",
        KERNEL + "shift.rs", "operator.opcode == Opcode::AShr && a.is_negative()", "!BUG && OLD", "ashr"),
    Bug("trunc-periods", "range-ops", "`trunc` is solved in its first period alone (PR107273)",
        KERNEL + "cast.rs", "first.below(last)", "!BUG && OLD", "trunc"),
    Bug("shl-bits", "range-ops", "`shl` by a range of counts shifts the known bits by the least",
        KERNEL + "known.rs", "Shl if last.interval.is_point()", "Shl if BUG || last.interval.is_point()", "shl"),
    Bug("order-wraps", "range-ops", "adding a constant keeps an order even if it wraps",
        KERNEL + "related.rs", "Relation::of(Ne) & given(Flags::NUW, unsigned) & given(Flags::NSW, signed)",
        instead("signed"), "add"),
    Bug("join-bits", "lattice", "a union keeps the known bits of its first input (PR107273)",
        RANGE + "lattice.rs", "bits.join(range.bits())", instead("bits")),
    Bug("coarsen-drops", "lattice", "coarsening drops the intervals that do not fit",
        RANGE + "canonical.rs", "self.coarsen(outer);", "if BUG { self.list.truncate(Range::MAX_INTERVALS); } OLD"),
    Bug("freeze-range", "ranger", "`freeze` has the range of an operand that may be poison",
        RANGER + "fold.rs", "self.ranger.sees_through_freeze(operand)", "BUG || OLD"),
    Bug("undef-is-empty", "ranger", "`undef` adds nothing to the range of a phi (#68683, PR108139)",
        RANGER + "cache.rs", "Some(Constant::Poison) =>",
        "Some(Constant::Undef) if BUG => Known::plainly(Range::empty(width)), OLD"),
    Bug("either-links", "ranger", "a relation from one side of an `or` is kept",
        RANGER + "implications.rs", "self.links.iter().filter_map(united_link).collect()",
        instead("self.links.clone()")),
    Bug("relation-reverse", "ranger", "`a < b` is also recorded as `b < a`",
        RANGER + "implications.rs", "relation.swapped()", instead("relation")),
    Bug("shared-default", "ranger", "a default edge excludes the cases that lead along it too",
        RANGER + "branches.rs", ".filter(|case| successors[case.1 as usize].edge != edge)",
        ".filter(|case| BUG || successors[case.1 as usize].edge != edge)"),
    Bug("join-one-edge", "cache", "what one edge into a join knows is cached for the join (PR107293)",
        RANGER + "entries.rs", "let entries = self.dominators.entries(self.function, join);",
        "OLD let entries = entries.take(if BUG { 1 } else { usize::MAX });"),
    Bug("stale-guess", "cache", "an entry does not inherit the guesses of those it read, and goes stale (PR124809)",
        RANGER + "cache.rs", "cache.guesses.set(cache.guesses.get() | guesses);", "if !BUG { OLD }"),
    Bug("stand-in-cached", "cache", "an entry is stored though a read was deferred, so order matters (PR102983)",
        RANGER + "cache.rs", "if !cache.is_incomplete() {", "if BUG || !cache.is_incomplete() {"),
    Bug("no-fixed-point", "cache", "a loop's guesses are accepted after two rounds",
        RANGER + "cycles.rs", "trips.iter().all(Trip::holds)", "(BUG && solving.rounds > 2) || OLD"),
    Bug("phis-in-sequence", "path solver", "a phi reads the new value of an earlier phi (PR103222, #197725)",
        RANGER + "view.rs", "(Some(input), _) => below.range(input),",
        "(Some(input), _) if BUG && input < value && function[input].is_phi() => self.range(input), OLD"),
    Bug("old-range", "path solver", "a value that the path defines again keeps its old range (PR103061)",
        RANGER + "view.rs", "if !self.is_renewed(value, edge) {",
        "if !self.is_renewed(value, edge) || (BUG && !self.ranger.function[value].is_phi() && "
        "self.ranger.dominators.is_retreating(self.ranger.function, edge)) {"),
    Bug("old-relation", "path solver", "a relation outlives the back edge that renews its other side (PR103721)",
        RANGER + "view.rs", "!self.is_renewed(named, edge)", "BUG || OLD"),
    Bug("old-equivalence", "path solver", "a phi equals its input from the trip before (PR103721, #70651)",
        RANGER + "view.rs", "(!self.is_renewed(input, edge) &&",
        "((BUG && input != value || !self.is_renewed(input, edge)) &&"),
    Bug("sum-never-wraps", "linear rules", "a sum has no case for wrapping upward",
        RULES + "rules.rs", "(greatest > high).then(", "(!BUG && greatest > high).then(", "linear"),
    Bug("exact-quotient", "linear rules", "a quotient by a constant leaves no remainder",
        RULES + "operators.rs", "Some(vec![vec![a.plus(-divisor, &result).within(0, divisor - 1)]])",
        instead("Some(vec![vec![a.plus(-divisor, &result).is(0)]])"), "linear"),
    Bug("zeros-differ", "linear rules", "-0 compares as less than +0",
        RULES + "floats/cases.rs", "vec![vec![(b - a).at_least(0)], vec![a.clone().is(0), b.clone().is(-1)]]",
        instead("vec![vec![(b - a).at_least(0)]]"), "floats"),
    Bug("nsz-keeps-sign", "linear rules", "a zero keeps its sign under `nsz`",
        RULES + "floats.rs", "if self.flags.contains(FastMath::NSZ) {", "if !BUG && self.flags.contains(FastMath::NSZ) {", "floats"),
    Bug("one-sided-divisor", "linear rules", "a divisor of either sign is taken by its ends",
        RULES + "intervals.rs", "is_negative(b.0).xor(&is_negative(b.1))", "OLD.and(&low.truth(!BUG))", "floats"),
    Bug("guess-believed", "linear search", "a loop invariant is not checked on the back edge",
        RANGER + "linear/conjectures.rs", "for edge in edges {",
        "for edge in edges.into_iter().filter(|&it| !(BUG && self.ranger.dominators.is_retreating(function, it))).collect::<Vec<_>>() {"),
    Bug("range-skips", "linear search", "the end of a float's range passes one number too many",
        RANGER + "linear/float_ranges.rs", "format.ceiling(of_rank(middle + 1))",
        "format.ceiling(of_rank((middle + 1 + i128::from(BUG)).min(INFINITY)))"),
    Bug("one-test", "linear search", "only the nearest test of a value is used, so chains are missed",
        RANGER + "linear/search/gather.rs", ".take(MAX_TESTS)", ".take(if BUG { 1 } else { MAX_TESTS })"),
    Bug("any-constraint", "linear oracle", "a combination may use a constraint that no case has assumed",
        ORACLE + "logic/linear.rs", "self.assumed.contains(constraint)", "BUG || OLD"),
    Bug("shared-copy", "copier", "paths that end in different targets share a copy",
        PASSES + "copier.rs", "function.successors(block)[first.successors[0] as usize].edge",
        instead("function.successors(block)[0].edge")),
    Bug("phi-input", "copier", "a new edge gets the phi inputs of the target's first edge",
        PASSES + "copier.rs", "function.phi_input(phi, original)", instead("function[phi].operands[0]")),
    Bug("side-entry", "copier", "an edge that leaves a path enters the copy that another edge begins",
        PASSES + "copier.rs", "self.starts[edge]",
        "OLD.or_else(|| function.incoming(function.target(edge)).iter()"
        ".filter(|_| BUG && matches!(from, Place::Copy(_))).find_map(|other| self.starts[*other]))"),
    Bug("no-freeze", "copier", "a select becomes a branch without a `freeze` (#45301)",
        PASSES + "unfold.rs", "!demands.allow_branch(&definedness, group.condition, group.position)", "!BUG && OLD"),
    Bug("copies-header", "copier", "a loop's header is copied though loops are to be kept",
        PASSES + "thread/policy.rs", "nest.is_header(block)", "(!BUG && OLD)"),
    Bug("extra-latch", "copier", "a copied latch stays a second latch",
        PASSES + "thread/latches.rs", "groups.is_empty()", "BUG || OLD"),
    Bug("phi-use", "SSA repair", "a phi reads in its own block, not at its predecessor's end (#131762)",
        PASSES + "ssa.rs", "if self.function[user].is_phi() {", "if !BUG && self.function[user].is_phi() {"),
    Bug("live-in", "SSA repair", "a use misses a definition earlier in its block (#131762)",
        PASSES + "ssa.rs", "function.block_of(value) == Some(block)", "!BUG && OLD"),
    Bug("shared-joins", "SSA repair", "variables share their joins if their first definitions share a block",
        PASSES + "ssa.rs", "joins_of.entry(blocks)",
        "let alike = joins_of.keys().filter(|other| BUG && other.first() == blocks.first()).min().cloned(); "
        "joins_of.entry(alike.unwrap_or(blocks))"),
    Bug("one-frontier", "SSA repair", "the iterated dominance frontier lacks its last join",
        PASSES + "ssa.rs", "frontiers.joins(blocks)",
        "{ let mut joins = frontiers.joins(blocks); if BUG && joins.len() > 1 { joins.pop(); } joins }"),
    Bug("circular-fact", "oracle", "a fact may be its own premise",
        ORACLE + "logic.rs", "&& !is_circular", "&& (BUG || !is_circular)"),
    Bug("any-entry", "oracle", "an edge counts as taken in its target, whichever way that was entered",
        ORACLE + "logic.rs", "dominators.sole_entry(function, target) == Some(edge)", "(BUG || OLD)"),
    Bug("any-operator", "oracle", "an instruction of the result may have another operator",
        ORACLE + "structure.rs", "old.op == new.op &&",
        "(old.op == new.op || BUG && matches!((&old.op, &new.op), (Op::Integer(_), Op::Integer(_)))) &&"),
    Bug("any-invariant", "simulator", "a cut point's invariant is assumed, and not shown on arrival",
        SIMULATOR + "lib.rs", "to.invariant.iter().all(|statement| path.shows(statement, Effort::Thorough))", "(BUG || OLD)"),
    Bug("any-direction", "simulator", "the result takes the edge that the certificate names, whatever its condition",
        SIMULATOR + "path.rs", "self.ask(effort, |inquiry| inquiry.holds(bound)), ObstacleKind::Direction", "BUG || OLD"),
    Bug("first-operand", "simulator", "only the first operands of two instructions are compared",
        SIMULATOR + "matching.rs", "let is_refined = before[before[old].operands[number]].ty == Type::METADATA",
        "OLD || BUG && number > 0"),
    Bug("any-store-spares", "simulator", "a load may move past a store to the same bytes",
        SIMULATOR + "memory.rs", "write.owner == Some(side.other()) || self.are_apart(write.vouched(), kept)", "BUG || OLD"),
    Bug("last-store-dropped", "simulator", "a store that the caller can see need not be made",
        SIMULATOR + "effects.rs", "() if leaves => is_local", "() if leaves => BUG || is_local"),
    Bug("any-access", "proof rules", "the result may load or store where the original does not",
        SIMULATOR + "accesses.rs", "if !self.is_defined(&access, effort) {", "if !BUG && !self.is_defined(&access, effort) {"),
    Bug("any-rank", "proof rules", "one function may go round a loop alone for ever",
        SIMULATOR + "lib.rs", "path.motion() == Motion::Both || falls()", "BUG || OLD"),
    Bug("any-lemma", "proof rules", "the range that a certificate states of a value is not shown",
        SIMULATOR + "path.rs", "self.shows(&Statement::Within(old.into(), intervals.clone()), effort)", "BUG || OLD"),
    Bug("any-object-elided", "proof rules", "a store to any object is taken for one to a removed allocation",
        SIMULATOR + "heap.rs", "self.heap.elided.contains(&location.base)", "BUG || OLD"),
    Bug("any-copy-apart", "proof rules", "the result may add a `memcpy` whose two ends overlap",
        SIMULATOR + "transfers.rs", "function.special(new) != Some(Special::MemCopy)", "BUG || OLD"),
    Bug("narrow-load-exact", "proof rules", "a narrow load of the original is poison if an earlier wide one was",
        SIMULATOR + "memory.rs", "side == Side::After || read.location == location", "BUG || OLD"),
    Bug("any-call-returns", "proof rules", "undefined behaviour counts before a call that may not return",
        SIMULATOR + "foresight.rs", "call.has(Flag::WillReturn)", "(BUG || OLD)"),
    Bug("one-shuffle-reading", "proof rules", "the lanes that a shuffle copies from `undef` are taken to be equal",
        SIMULATOR + "knowledge.rs", "!needs_both", "(BUG || OLD)"),
    Bug("any-step-in-bounds", "proof rules", "an address gains `inbounds` whatever the original's flags",
        SIMULATOR + "offsets.rs", "all_have(GepFlags::INBOUNDS)", "(BUG || OLD)"),
    Bug("mask-reveals", "proof rules", "a value is well defined if some of its bits are",
        SIMULATOR + "knowledge.rs", "is_injective_in(symbols, world, next, number)", "(BUG || OLD)"),
    Bug("change-stays-put", "comparison", "a variable is the same though its initial value names one that differs",
        COMPARISON + ".rs", "!changed.contains_key(&user)", "!BUG && OLD"),
    Bug("any-labels", "comparison", "functions are identical though the addresses of their blocks are swapped",
        COMPARISON + "/identity.rs", "address(Side::Before, old) == address(Side::After, new)", "(BUG || OLD)"),
    Bug("new-promise", "comparison", "an instruction of the result may gain metadata",
        COMPARISON + "/pair.rs", "kept.iter().any(|it| it.kind == attachment.kind)", "!BUG && OLD"),
    Bug("any-target", "comparison", "functions are compared though their data layouts differ",
        COMPARISON + ".rs", "!linking::have_one_target(&self.modules)", "!BUG && OLD"),
    Bug("any-value", "comparison", "a variable may have another initial value",
        COMPARISON + "/globals.rs", 'Some(_) => Err("its value is not the same".into()),', "Some(_) if BUG => Ok(()), OLD"),
    Bug("first-parameter", "comparison", "only the attributes of the first parameter are compared",
        COMPARISON + "/globals.rs", "old.parameters.len().max(new.parameters.len())", instead("1")),
    Bug("any-alignment", "comparison", "a smaller `align` or `dereferenceable` implies a greater one",
        "spec/semantics/src/attribute.rs", "more >= less", "BUG || OLD"),
]
