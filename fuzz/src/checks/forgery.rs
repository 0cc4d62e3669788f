//! Forges certificates: for rewrites that no pass found, and with invalid or circular proofs.

use thimble_certificate::{
    Certificate, Copying, Drop, Fact, Premise, Proof, Reason, Replacement, Reuse, Rewrite, Statement,
};
use thimble_ir::{Block, Dominators, Function, Node, Op, Point, Positions, Profile, Type, Value};
use thimble_validate::dice::Dice;
use thimble_word::{Relation, mask};

use super::claims::values_at_end;
use super::damage::{any, constant_near, other_value};
use super::rounds::Round;

/// How many premises of the function a made-up proof cites at most.
const MAX_PREMISES: usize = 14;

/// A random rewrite that its certificate declares faithfully, with blank proofs.
pub(super) fn invent(before: &Function, dice: &mut Dice) -> Option<Round> {
    let mut after = before.clone();
    let rewrite = if dice.chance(40) { fold_branch(&mut after, dice) } else { replace_value(&mut after, dice) }?;
    Some(Round { before: before.clone(), after, certificate: Certificate { rewrite, facts: Vec::new() } })
}

fn fold_branch(function: &mut Function, dice: &mut Dice) -> Option<Rewrite> {
    let block = any(dice, function.blocks().iter().copied().filter(|&block| function.condition(block).is_some()))?;
    let target = any(dice, function.successor_blocks(block))?;
    *function.node_mut(function.terminator(block)) = Node::new(Op::Jump, Type::Void, &[]);
    function.set_targets(block, &[target.into()], Profile::None);
    let dominators = Dominators::new(function);
    let dead: Vec<Block> = function.blocks().iter().copied().filter(|&block| !dominators.is_reachable(block)).collect();
    function.remove_blocks(&dead);
    let drops = vec![Drop { block, path: Vec::new(), proof: Proof::From(Vec::new()) }];
    Some(Rewrite::Copy(Copying { drops, ..Copying::default() }))
}

fn replace_value(function: &mut Function, dice: &mut Dice) -> Option<Rewrite> {
    let old = any(dice, function.all_instructions().filter(|&value| function[value].ty.width().is_some()))?;
    let new = stand_in(function, old, dice)?;
    function.map_operands(|operand| if operand == old { new } else { operand });
    let blank = Proof::From(Vec::new());
    let reason = match dice.below(8) {
        0..=2 => return Some(Rewrite::Reuse(Reuse { replaced: vec![(old, new)], ..Reuse::default() })),
        3 | 4 if function[old].is_phi() => Reason::OnlyInput,
        3 => Reason::SameOperation,
        4 | 5 if function[old].operands.len() == 3 => Reason::Chosen(blank),
        _ => Reason::Equal(blank),
    };
    Some(Rewrite::Replace(vec![Replacement { old, new, only: None, reason }]))
}

/// A value that a buggy pass might replace an instruction with: an operand, a similar instruction, a stored value or a
/// constant.
fn stand_in(function: &mut Function, old: Value, dice: &mut Dice) -> Option<Value> {
    let (dominators, positions) = (Dominators::new(function), Positions::new(function));
    let fits = |&new: &Value| {
        let exists = dominators.point_dominates(positions.after(new), positions.before(old));
        new != old && function[new].ty == function[old].ty && exists
    };
    let is_alike = |value: &Value| function[*value].operands.last() == function[old].operands.last();
    let alike = function.all_instructions().filter(is_alike).collect::<Vec<_>>().into_iter();
    let near = match dice.below(5) {
        0 => any(dice, function[old].operands.iter().copied().filter(fits)),
        1 | 2 => any(
            dice,
            alike.flat_map(|value| function[value].operands.iter().copied().take(1).chain([value])).filter(fits),
        ),
        3 => other_value(function, old, function.block_of(old)?, dice).filter(fits),
        _ => None,
    };
    near.or_else(|| Some(function.constant(function[old].ty, constant_near(function, old, dice)?)))
}

/// Changes what a value is replaced by, in the result and in the certificate alike.
pub(super) fn misstate(round: &mut Round, dice: &mut Dice) -> Option<()> {
    let (old, new) = match &mut round.certificate.rewrite {
        Rewrite::Replace(claims) => {
            any(dice, 0..claims.len()).map(|number| &mut claims[number]).map(|claim| (claim.old, &mut claim.new))
        }
        Rewrite::Reuse(Reuse { replaced, .. }) => {
            any(dice, 0..replaced.len()).map(|number| (replaced[number].0, &mut replaced[number].1))
        }
        _ => None,
    }?;
    let (before, after) = (&round.before, &mut round.after);
    *new = after.constant(before[old].ty, constant_near(after, *new, dice)?);
    for user in before.all_instructions() {
        for number in (0..before[user].operands.len()).filter(|&number| before[user].operands[number] == old) {
            after.node_mut(user).operands.get_mut(number).into_iter().for_each(|operand| *operand = *new);
        }
    }
    Some(())
}

/// The proofs of a rewrite's claims.
fn proofs(rewrite: &mut Rewrite) -> Vec<&mut Proof> {
    fn proof(replacement: &mut Replacement) -> Option<&mut Proof> {
        match &mut replacement.reason {
            Reason::Equal(proof) | Reason::Chosen(proof) => Some(proof),
            _ => None,
        }
    }
    match rewrite {
        Rewrite::Copy(copying) => copying.drops.iter_mut().map(|drop| &mut drop.proof).collect(),
        Rewrite::Replace(replacements) => replacements.iter_mut().filter_map(proof).collect(),
        _ => Vec::new(),
    }
}

/// The instructions that a certificate's proofs cite. Mutating one of them is the most likely way to invalidate it.
pub(super) fn cited_values(function: &Function, certificate: &mut Certificate) -> Vec<Value> {
    let of_claims = proofs(&mut certificate.rewrite).into_iter().map(|proof| &*proof);
    let (mut pending, mut values) =
        (of_claims.chain(certificate.facts.iter().map(|fact| &fact.proof)).collect::<Vec<_>>(), Vec::new());
    let instruction = |premise: &Premise| match *premise {
        Premise::Definition(value) | Premise::Executed(value) => Some(value),
        Premise::Taken(edge) => Some(function.terminator(function.source(edge))),
        _ => None,
    };
    while let Some(proof) = pending.pop() {
        match proof {
            Proof::Cases { join, cases } => {
                values.extend(function.phis(*join));
                pending.extend(cases.iter().map(|(_, proof)| proof));
            }
            Proof::From(premises) => values.extend(premises.iter().filter_map(instruction)),
            Proof::Linear(derivation) => values.extend(derivation.premises().iter().filter_map(instruction)),
        }
    }
    values
}

/// Adds random facts, and forges proofs for them and for the claims. The proofs cite premises that hold only elsewhere,
/// only later, or never.
pub(super) fn forge_proofs(round: &mut Round, dice: &mut Dice) {
    let Certificate { rewrite, facts } = &mut round.certificate;
    let (function, dominators) = (&round.before, Dominators::new(&round.before));
    let first_new = facts.len();
    facts.extend((0..dice.below(3)).filter_map(|_| random_fact(function, &dominators, dice)).collect::<Vec<_>>());
    let mut forger = Forger { function, dominators: &dominators, facts: first_new..facts.len(), dice };
    for fact in &mut facts[first_new..] {
        fact.proof = forger.proof(Some(fact.point.block), &[]);
    }
    for proof in proofs(rewrite) {
        match proof {
            Proof::From(premises) => *proof = forger.proof(None, premises),
            Proof::Cases { cases, .. } => drop(cases.pop()),
            Proof::Linear(derivation) => super::linear::forge(derivation, forger.dice),
        }
    }
}

fn random_fact(function: &Function, dominators: &Dominators, dice: &mut Dice) -> Option<Fact> {
    // The earlier the block, the more claims it dominates.
    let blocks = dominators.reverse_postorder();
    let block = blocks[dice.below(blocks.len()).min(dice.below(blocks.len()))];
    let point = if dice.chance(50) { Point::start(block) } else { Point::end(block) };
    let above = if point == Point::end(block) { Some(block) } else { dominators.parent(block) };
    let values = above.map(|above| values_at_end(function, dominators, above)).unwrap_or_default();
    let statement = match any(dice, values).filter(|_| dice.chance(40)) {
        None => Statement::Unreachable,
        Some(value) if dice.chance(30) => Statement::Related(
            value,
            Relation::from_bits_truncate(dice.bits(5) as u8),
            other_value(function, value, above?, dice)?,
        ),
        Some(value) => {
            let pattern = dice.bits(2) & mask(function[value].ty.width()?);
            Statement::Within { value, intervals: vec![(pattern, pattern); dice.below(2)], zeros: 0, ones: 0 }
        }
    };
    Some(Fact { point, statement, proof: Proof::From(Vec::new()) })
}

struct Forger<'a, 'dice, 'data> {
    function: &'a Function,
    dominators: &'a Dominators,
    /// The numbers of the facts that were made up.
    facts: std::ops::Range<usize>,
    dice: &'a mut Dice<'dice, 'data>,
}

impl Forger<'_, '_, '_> {
    /// A proof from premises, or by cases on the incoming edges of a block, which is `home` if that is given.
    fn proof(&mut self, home: Option<Block>, kept: &[Premise]) -> Proof {
        if self.dice.chance(65) {
            return self.premises(kept);
        }
        let join = home.unwrap_or_else(|| self.dice.pick(self.dominators.reverse_postorder()));
        Proof::Cases {
            join,
            cases: self.function.incoming(join).iter().map(|&edge| (edge, self.premises(kept))).collect(),
        }
    }

    /// Cites the forged facts and every premise of a few consecutive blocks, including both outcomes of their branches.
    fn premises(&mut self, kept: &[Premise]) -> Proof {
        let (function, blocks) = (self.function, self.dominators.reverse_postorder());
        let of_block = |&block: &Block| {
            let of_value = |&value: &Value| match function[value].ty.width() {
                Some(_) if function.non_zero_operands(value).is_empty() => Premise::Definition(value),
                _ => Premise::Executed(value),
            };
            let edges = function.outgoing(block).iter().map(|&edge| Premise::Taken(edge));
            edges.chain(function.instructions(block).iter().rev().skip(1).map(of_value))
        };
        let local = blocks[self.dice.below(blocks.len())..].iter().flat_map(of_block).take(MAX_PREMISES);
        let facts = self.facts.clone().filter(|_| self.dice.chance(70)).map(Premise::Fact);
        Proof::From(kept.iter().copied().chain(local).chain(facts).collect())
    }
}
