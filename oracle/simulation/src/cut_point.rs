//! The meaning of an invariant: what a path may assume at the cut point where it starts, and what it must prove at the
//! one where it arrives.
//!
//! A path also assumes the branch conditions that dominate its starting place.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::{Effort, Expr, Name, Path, Place, Side, Statement, Symbol, is_guard};
use thimble_ir::{Op, POINTER_WIDTH, Traits, Type, Value};
use thimble_word::{MAX_WIDTH, Opcode, Predicate, mask};

use crate::accesses::Access;
use crate::address::Location;
use crate::memory::{Contents, Event, Read, Write};
use crate::sampling::Bound;
use crate::values::{Start, Subject};
use crate::{Context, SymbolicPath};

/// How many dominators of a cut point are searched for tests.
const MAX_DOMINATORS: usize = 96;
/// How many operations and values an expression may have, with the instructions that it anticipates.
const MAX_PARTS: u32 = 64;

/// `None` if the place or a statement is malformed.
pub(super) fn start<'a>(context: &Rc<Context<'a>>, place: Place, invariant: &[Statement]) -> Option<SymbolicPath<'a>> {
    (0..2).try_for_each(|side| context.tracks[side].after(place[side]).map(drop))?;
    invariant.iter().all(|statement| context.is_well_formed(statement, place)).then_some(())?;
    let [before, after] = context.pair.functions().map(|function| function.parameters().iter().copied());
    let of_result = |new: Value| Subject::Value((Side::After, new));
    let mut aliases: FxHashMap<_, _> = after.map(of_result).zip(before.map(Expr::from)).collect();
    for statement in invariant {
        match statement {
            Statement::Stands(new, expr) => _ = aliases.insert(of_result(*new), expr.clone()),
            Statement::Same(name, expr) => _ = aliases.insert((*name).into(), expr.clone()),
            Statement::Refines(..)
            | Statement::Within(..)
            | Statement::Defined(_)
            | Statement::Accessible(_)
            | Statement::Differs(_) => {}
        }
    }
    let mut path = SymbolicPath::new(Start::new(context.clone(), place, aliases), place);
    path.charge(invariant.len());
    // The ranges come first, because they decide how an address is taken apart.
    let range = |statement: &Statement| match statement {
        Statement::Within(expr, intervals) => Some((path.start.initially(expr), intervals[..].into())),
        _ => None,
    };
    let ranges = invariant.iter().filter_map(range).collect();
    path.start.addresses.borrow_mut().ranges = ranges;
    path.assume_memory(invariant);
    path.assume_tests();
    invariant.iter().for_each(|statement| path.assume(statement));
    Some(path)
}

impl Context<'_> {
    /// Whether all that a statement names is there at a place, and has the type for it.
    pub(super) fn is_well_formed(&self, statement: &Statement, place: Place) -> bool {
        let ([before, after], ty) = (&self.tracks, |expr: &Expr| self.type_of(expr, place[0]));
        let is_access = |access: Value| ty(&Expr::Name(Name::Contents(access))).is_some();
        match statement {
            Statement::Stands(new, expr) => {
                after.has_before(*new, place[1])
                    && after.function.block_of(*new).is_some()
                    && ty(expr).is_some_and(|ty| self.pair.are_same_type([ty, after.function[*new].ty]))
            }
            Statement::Same(name, expr) => {
                let is_variable = match *name {
                    Name::Value(value) => {
                        before.has_before(value, place[0]) && !matches!(before.function[value].op, Op::Constant(_))
                    }
                    Name::Contents(_) => true,
                };
                is_variable && ty(expr).is_some_and(|found| ty(&Expr::Name(*name)) == Some(found))
            }
            Statement::Refines(better, worse) => ty(better).is_some_and(|found| ty(worse) == Some(found)),
            Statement::Within(expr, intervals) => {
                let fits = |width| intervals.iter().all(|&(low, high)| low <= high && high <= mask(width));
                ty(expr).and_then(Type::width).is_some_and(fits)
            }
            Statement::Defined(expr) => ty(expr).is_some(),
            Statement::Accessible(access) => is_access(*access),
            Statement::Differs(writer) if is_access(*writer) => !before.function.is_load(*writer),
            Statement::Differs(alloca) => {
                before.has_before(*alloca, place[0]) && before.function.allocation(*alloca).is_some()
            }
        }
    }

    /// The type of an expression before an instruction of the original, unless it is malformed there.
    pub(super) fn type_of(&self, expr: &Expr, place: Value) -> Option<Type> {
        self.type_within(expr, place, &mut { MAX_PARTS })
    }

    fn type_within(&self, expr: &Expr, place: Value, parts: &mut u32) -> Option<Type> {
        *parts = parts.checked_sub(1)?;
        let function = self.tracks[0].function;
        match *expr {
            Expr::Constant(width, pattern) => {
                ((1..=MAX_WIDTH).contains(&width) && pattern <= mask(width)).then_some(Type::Integer(width))
            }
            Expr::Operation(operator, width, ref operands) => {
                let types: Vec<_> =
                    operands.iter().map(|it| self.type_within(it, place, parts)).collect::<Option<_>>()?;
                let is_plain =
                    operator.opcode != Opcode::Freeze && operator.opcode.allowed_flags().contains(operator.flags);
                Some(Type::Integer(width)).filter(|ty| is_plain && ty.is_result_of(operator.opcode, &types))
            }
            Expr::Displaced(ref operands) => {
                let types =
                    [self.type_within(&operands[0], place, parts)?, self.type_within(&operands[1], place, parts)?];
                let fits = types == [Type::POINTER, Type::Integer(POINTER_WIDTH)] && self.world.pointers_are_addresses;
                fits.then_some(Type::POINTER)
            }
            Expr::Name(Name::Contents(access)) | Expr::Undef(access) => {
                self.type_within(&self.accessed_pointer(access)?.into(), place, parts)?;
                Some(function[if function.is_load(access) { access } else { function[access].operands[0] }].ty)
            }
            Expr::Name(Name::Value(value)) if self.tracks[0].has_before(value, place) => Some(function[value].ty),
            Expr::Name(Name::Value(value)) if !function.has_value(value) => None,
            Expr::Name(Name::Value(load)) if function.is_load(load) => {
                self.type_within(&Expr::Name(Name::Contents(load)), place, parts)
            }
            Expr::Name(Name::Value(value)) => {
                let inputs = self
                    .inputs((Side::Before, value))
                    .filter(|_| !function[value].traits().contains(Traits::CHOOSES))?;
                inputs.iter().try_for_each(|&input| self.type_within(&input.into(), place, parts).map(drop))?;
                Some(function[value].ty)
            }
        }
    }

    /// Adds the accesses whose contents a well-formed name reads at a place.
    fn list_reads(&self, name: Name, place: Value, reads: &mut Vec<Value>) {
        let function = self.tracks[0].function;
        match name {
            Name::Contents(access) if reads.contains(&access) => {}
            Name::Contents(access) => {
                reads.push(access);
                self.accessed_pointer(access).into_iter().for_each(|it| self.list_reads(Name::Value(it), place, reads));
            }
            Name::Value(value) if self.tracks[0].has_before(value, place) => {}
            Name::Value(load) if function.is_load(load) => self.list_reads(Name::Contents(load), place, reads),
            Name::Value(value) => {
                let inputs = self.inputs((Side::Before, value)).unwrap_or_default();
                inputs.iter().for_each(|&input| self.list_reads(Name::Value(input), place, reads));
            }
        }
    }
}

impl<'a> SymbolicPath<'a> {
    /// Assumes what an invariant says of memory.
    fn assume_memory(&mut self, invariant: &[Statement]) {
        let (context, function) = (self.start.context.clone(), self.track(Side::Before).function);
        let (mut reads, mut stores, mut writers) = (Vec::new(), Vec::new(), Vec::new());
        for statement in invariant {
            let names = match statement {
                Statement::Stands(_, expr) | Statement::Within(expr, _) | Statement::Defined(expr) => expr.names(),
                Statement::Same(name, expr) => [vec![*name], expr.names()].concat(),
                Statement::Refines(better, worse) => [better.names(), worse.names()].concat(),
                Statement::Accessible(access) => {
                    self.witness(Access { is_in_scope: false, ..self.initial_access(*access) });
                    stores.extend((!function.is_load(*access)).then_some(*access));
                    vec![Name::Contents(*access)]
                }
                Statement::Differs(writer) => {
                    writers.push(*writer);
                    function.access(*writer).map(|_| Name::Contents(*writer)).into_iter().collect()
                }
            };
            names.into_iter().for_each(|name| context.list_reads(name, self.place[0], &mut reads));
        }
        // These writes leave the value that memory really holds, so their order does not matter. Whole objects come
        // first, and the result's unknown writes precede the writes that its stores are to be matched with.
        writers.sort_by_key(|&writer| function.access(writer).is_some());
        for (owner, instructions) in [(None, &stores), (Some(Side::After), &writers), (Some(Side::Before), &writers)] {
            for &writer in instructions {
                let is_known = owner != Some(Side::After) && stores.contains(&writer);
                self.history.push(Event::Write(Write { owner, ..self.initial_write(writer, is_known) }));
            }
        }
        for access in reads {
            let (ty, contents) =
                (context.accessed_type(Side::Before, access), self.start.initial(Subject::Contents(access)));
            let (location, premise) =
                (self.initial_access(access).location, function.is_load(access).then(|| self.own_voucher(access)));
            self.history.push(Event::Read(Read { location, ty, contents, reader: Side::Before, premise }));
        }
    }

    /// A load or store of the original, as it would run at the cut point.
    fn initial_access(&self, access: Value) -> Access {
        let pointer = self.start.context.accessed_pointer(access).expect("the statement is well formed");
        self.access(Side::Before, access, self.start.initially(&pointer.into()))
    }

    /// A write to the location of a store, or to a whole alloca. If `is_known`, it writes the current contents.
    fn initial_write(&self, writer: Value, is_known: bool) -> Write<'a> {
        let location = match self.track(Side::Before).function.allocation(writer) {
            Some(_) => self.whole(writer, self.start.initially(&writer.into())),
            None => self.initial_access(writer).location,
        };
        let present =
            || (self.start.context.accessed_type(Side::Before, writer), self.start.initial(Subject::Contents(writer)));
        let contents = is_known.then(present).map_or(Contents::Unknown, |(ty, value)| Contents::Value(ty, value));
        Write { location, voucher: self.voucher(location), contents, owner: None, writer: (Side::Before, writer) }
    }

    /// Assumes the branch conditions, guards and `llvm.assume`s that dominate the place, and that the divisions there
    /// were defined.
    fn assume_tests(&mut self) {
        let context = self.start.context.clone();
        for (side, track) in Side::BOTH.into_iter().zip(&context.tracks) {
            let (instruction, dominators) = (self.place[side as usize], &track.subject.dominators);
            let above = std::iter::successors(Some(track.block_of(instruction)), |&block| dominators.parent(block));
            for block in above.take(MAX_DOMINATORS).collect::<Vec<_>>().into_iter().rev() {
                let test = dominators.sole_entry(track.function, block).and_then(|edge| self.selection(side, edge));
                test.into_iter().for_each(|test| self.assume_test(side, test));
                let assumptions = track.assumptions(block).iter().take(MAX_DOMINATORS).filter(|_| side == Side::Before);
                for &assumption in assumptions.filter(|&&it| track.has_before(it, instruction)) {
                    if is_guard(track.function, assumption) {
                        self.assume_passed(assumption);
                    } else {
                        self.assume_defined(assumption);
                    }
                }
            }
        }
    }

    /// Assumes a branch condition. The result only tested a value that refines the symbol, which constrains the symbol
    /// itself only if that has a single sample.
    fn assume_test(&mut self, side: Side, test: Bound) {
        if side == Side::Before {
            self.assume_tested(test);
        } else if self.start.symbols.borrow()[test.symbol].is_steady && !self.knowledge.has_settled(test.symbol) {
            self.knowledge.assume(Bound { allows_poison: true, ..test });
        }
    }

    fn assume(&mut self, statement: &Statement) {
        match statement {
            Statement::Refines(better, worse) => {
                self.knowledge.assume_refinement(self.start.initially(better), self.start.initially(worse));
            }
            Statement::Within(expr, intervals) => {
                let symbol = self.start.initially(expr);
                self.knowledge.assume(Bound { symbol, intervals: intervals[..].into(), allows_poison: true });
                self.knowledge.ranges.insert(symbol, intervals[..].into());
            }
            Statement::Defined(expr) => self.assume_settled(self.start.initially(expr)),
            Statement::Stands(..) | Statement::Same(..) | Statement::Accessible(_) | Statement::Differs(_) => {}
        }
    }

    /// Whether a well-formed statement is shown. That memories may differ needs no proof.
    pub(super) fn verify(&self, statement: &Statement, effort: Effort) -> Option<bool> {
        let now = |expr: &Expr| self.start.express(expr, &|name| self.anticipate(name));
        let refines = |better: Symbol, worse: Symbol| self.ask(effort, |inquiry| inquiry.refines(better, worse));
        Some(match statement {
            Statement::Stands(new, expr) => refines(self.symbol(Side::After, *new), now(expr)?),
            Statement::Same(name, expr) => self.anticipate(*name)? == now(expr)?,
            Statement::Refines(better, worse) => refines(now(better)?, now(worse)?),
            Statement::Within(expr, intervals) => {
                let bound = Bound { symbol: now(expr)?, intervals: intervals[..].into(), allows_poison: true };
                self.ask(effort, |inquiry| inquiry.holds(bound))
            }
            Statement::Accessible(instruction) => {
                let (access, ty) = (
                    self.anticipate_access(*instruction)?,
                    self.start.context.accessed_type(Side::Before, *instruction),
                );
                self.has_made(&access, effort)
                    && (!access.is_write || self.is_stored_whole((access.location, self.voucher(access.location)), ty))
            }
            Statement::Defined(expr) => {
                now(expr).map(|symbol| self.ask(effort, |inquiry| inquiry.is_settled(symbol)))?
            }
            Statement::Differs(_) => true,
        })
    }

    /// The symbol of a well-formed name, unless it reads memory of which nothing is known.
    pub(super) fn anticipate(&self, name: Name) -> Option<Symbol> {
        let (context, track) = (&self.start.context, self.track(Side::Before));
        self.charge(1);
        match name {
            Name::Contents(access) => {
                let location = self.anticipate_access(access)?.location;
                let voucher = if track.function.is_load(access) {
                    Some(self.own_voucher(access))
                } else {
                    self.voucher(location)
                };
                self.look_up(Side::Before, (location, voucher), context.accessed_type(Side::Before, access))
            }
            Name::Value(value) if track.has_before(value, self.place[0]) => Some(self.symbol(Side::Before, value)),
            Name::Value(load) if track.function.is_load(load) => {
                Some(self.start.promised((Side::Before, load), self.anticipate(Name::Contents(load))?))
            }
            Name::Value(value) => {
                let inputs =
                    context.inputs((Side::Before, value))?.iter().map(|&input| self.anticipate(Name::Value(input)));
                Some(self.start.computed((Side::Before, value), &inputs.collect::<Option<Vec<_>>>()?, None))
            }
        }
    }

    fn anticipate_access(&self, access: Value) -> Option<Access> {
        let pointer = self.anticipate(Name::Value(self.start.context.accessed_pointer(access)?))?;
        Some(self.access(Side::Before, access, pointer))
    }

    /// Where a well-formed [`Statement::Differs`] lets the memories differ.
    pub(super) fn region(&self, writer: Value) -> Option<Location> {
        match self.track(Side::Before).function.allocation(writer) {
            Some(_) => Some(self.whole(writer, self.symbol(Side::Before, writer))),
            None => Some(self.anticipate_access(writer)?.location),
        }
    }

    /// Whether the second measure is lower here than the first was at the start, and neither is poison.
    pub(super) fn is_lower(&self, [first, second]: [&Expr; 2], effort: Effort) -> Option<bool> {
        let context = &self.start.context;
        let ty = context.type_of(first, self.start.place[0]).filter(|ty| matches!(ty, Type::Integer(_)))?;
        // Memory has a symbol at the start only where the invariant names it.
        let exists =
            |name: &Name| matches!(*name, Name::Value(it) if context.tracks[0].has_before(it, self.start.place[0]));
        (context.type_of(second, self.place[0])? == ty && first.names().iter().all(exists)).then_some(())?;
        let measures = [self.evaluate(second)?, self.start.initially(first)];
        Some(self.holds_exactly(self.start.operate(Opcode::ICmp(Predicate::Ult), 1, &measures), 1, effort))
    }
}
