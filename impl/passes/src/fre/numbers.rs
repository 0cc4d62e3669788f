//! Value numbers. A value's number is its *leader*: a constant, or an equal value that dominates it, or else itself.
//!
//! Because leaders dominate, congruent instructions are identical once every operand is replaced by its leader. A
//! leader has no flag or metadata that the values it replaces lack. Two `freeze` instructions are never congruent.

use std::hash::{Hash, Hasher};

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;
use thimble_ir::{Block, Function, MetadataKind, Node, Op, Provenance, Traits, Type, Value};
use thimble_word::{MachineWord, Opcode, Operand, Predicate, evaluate};

use super::flow::Flow;

/// How many equal instructions are tried for one that dominates, the latest first.
const MAX_CANDIDATES: usize = 8;

type Operands = SmallVec<[Value; 4]>;

pub(super) struct Numbers {
    leaders: Vec<Value>,
    /// For each expression hash, the index in `candidates` of the latest leader that has it.
    latest: FxHashMap<u64, usize>,
    candidates: Vec<Candidate>,
    provenance: Provenance,
}

struct Candidate {
    value: Value,
    operands: Operands,
    earlier: Option<usize>,
}

impl Numbers {
    pub fn new(function: &Function) -> Self {
        let leaders = (0..function.value_bound()).map(Value::new).collect();
        Self { leaders, latest: FxHashMap::default(), candidates: Vec::new(), provenance: Provenance::default() }
    }

    #[inline]
    pub fn leader(&self, value: Value) -> Value {
        self.leaders.get(value.index()).copied().unwrap_or(value)
    }

    /// Whether a value already existed when numbering began.
    pub fn is_original(&self, value: Value) -> bool {
        value.index() < self.leaders.len()
    }

    /// Sets a value's leader, and returns whether that changed it.
    pub fn set(&mut self, value: Value, leader: Value) -> bool {
        std::mem::replace(&mut self.leaders[value.index()], leader) != leader
    }

    /// Each value that is not its own leader, paired with its leader.
    pub fn replaced(&self) -> Vec<(Value, Value)> {
        (0..).map(Value::new).zip(self.leaders.iter().copied()).filter(|(value, leader)| value != leader).collect()
    }

    /// Starts another sweep. The leaders are kept, as optimistic assumptions about the values on back edges.
    pub fn forget_expressions(&mut self) {
        self.latest.clear();
        self.candidates.clear();
    }

    /// Finds the leader of an instruction, once those that dominate it have theirs.
    pub fn find(&mut self, function: &mut Function, flow: &Flow<'_>, block: Block, value: Value) -> Value {
        if !is_numbered(&function[value]) {
            return value;
        }
        let operands = self.operands(function, flow, block, value);
        if let Some(simpler) = self.simplified(function, value, &operands) {
            return simpler;
        }
        let (node, next) = (&function[value], self.candidates.len());
        let hash = hash(node, block, &operands);
        let earlier = self.latest.get(&hash).copied();
        let candidates = std::iter::successors(earlier, |&index| self.candidates[index].earlier);
        let fits = |candidate: &&Candidate| {
            let home = function.block_of(candidate.value).expect("a candidate is an instruction");
            let is_at_hand = if node.is_phi() { home == block } else { flow.dominates(home, block) };
            is_at_hand && candidate.operands == operands && can_stand_for(&function[candidate.value], node)
        };
        if let Some(found) = candidates.take(MAX_CANDIDATES).map(|index| &self.candidates[index]).find(fits) {
            return found.value;
        }
        self.candidates.push(Candidate { value, operands, earlier });
        self.latest.insert(hash, next);
        value
    }

    /// The leaders of an instruction's operands. Those of a phi are limited to live edges, and those of a commutative
    /// operator are sorted.
    fn operands(&self, function: &Function, flow: &Flow<'_>, block: Block, value: Value) -> Operands {
        let node = &function[value];
        let leaders = node.operands.iter().map(|&operand| self.leader(operand));
        if node.is_phi() {
            let inputs = leaders.zip(function.incoming(block));
            return inputs.filter(|&(_, &edge)| flow.is_live(edge)).map(|(leader, _)| leader).collect();
        }
        let mut operands: Operands = leaders.collect();
        if matches!(node.op, Op::Integer(operator) if commutes(operator.opcode)) && operands[0] > operands[1] {
            operands.swap(0, 1);
        }
        operands
    }

    fn simplified(&self, function: &mut Function, value: Value, operands: &[Value]) -> Option<Value> {
        match (&function[value].op, operands) {
            (Op::Phi, _) => {
                let mut others = operands.iter().copied().filter(|&input| input != value);
                others.next().filter(|&first| others.all(|other| other == first))
            }
            (Op::Integer(operator), &[condition, if_true, if_false]) if operator.opcode == Opcode::Select => {
                let chosen =
                    function.as_integer(condition).map(|pattern| if pattern == 0 { if_false } else { if_true });
                chosen.or((if_true == if_false).then_some(if_true))
            }
            _ => self.folded(function, value).map(|pattern| function.integer(function[value].ty, pattern)),
        }
    }

    /// The result of an operation on constants, or of one that cancels a value against itself.
    fn folded(&self, function: &Function, value: Value) -> Option<u128> {
        let (operator, operands) = function.operation(value)?;
        let cancels = matches!(operator.opcode, Opcode::Sub | Opcode::Xor | Opcode::ICmp(_))
            && self.leader(operands[0]) == self.leader(operands[1])
            && !self.provenance.is_carried_by(function, value);
        let word = |&operand: &Value| {
            let pattern = if cancels { 0 } else { function.as_integer(self.leader(operand))? };
            Some(Operand::defined(MachineWord::new(function[operand].ty.width()?, pattern)))
        };
        let words: SmallVec<[_; 3]> = operands.iter().map(word).collect::<Option<_>>()?;
        let outcome = evaluate(operator, &words, function[value].ty.width()?);
        (!outcome.poison && !outcome.undefined).then(|| outcome.value.pattern())
    }
}

/// Whether an instruction's result depends on its operands alone.
fn is_numbered(node: &Node) -> bool {
    match &node.op {
        _ if matches!(node.ty, Type::Void | Type::Token(_)) => false,
        Op::Phi => true,
        Op::Integer(operator) => operator.opcode != Opcode::Freeze,
        Op::Opaque(opaque) => {
            opaque.summary().traits.contains(Traits::REPEATABLE)
                && !opaque.summary().traits.intersects(Traits::READS | Traits::WRITES | Traits::EFFECT)
        }
        _ => false,
    }
}

fn commutes(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Add | Mul | And | Or | Xor | ICmp(Predicate::Eq | Predicate::Ne))
}

fn hash(node: &Node, block: Block, operands: &[Value]) -> u64 {
    let mut hasher = FxHasher::default();
    match &node.op {
        Op::Integer(operator) => operator.opcode.hash(&mut hasher),
        Op::Opaque(opaque) => opaque.hash(&mut hasher),
        _ => block.hash(&mut hasher),
    }
    (node.ty, operands).hash(&mut hasher);
    hasher.finish()
}

/// Whether `leader` computes the same as `node` on the same operands, and has no flag or metadata that `node` lacks.
fn can_stand_for(leader: &Node, node: &Node) -> bool {
    let is_same = match (&leader.op, &node.op) {
        (Op::Integer(first), Op::Integer(second)) => {
            first.opcode == second.opcode && second.flags.contains(first.flags)
        }
        (first, second) => first == second,
    };
    let is_shared = |kept: &thimble_ir::Attachment| kept.kind.is(MetadataKind::Debug) || node.attachments.has(kept);
    is_same && leader.ty == node.ty && leader.attachments.iter().all(is_shared)
}
