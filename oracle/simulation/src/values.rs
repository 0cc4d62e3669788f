//! The symbols of constants, of computed values and of the values that exist at a cut point.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::{Place, Side, Symbol, is_pure_call};
use thimble_ir::{Constant, Op, POINTER_WIDTH, Traits, Value};
use thimble_word::{Opcode, mask};

use crate::Context;
use crate::comparison::Canonical;
use crate::symbol::{Form, Identity, Intervals, Operands, Sort, Symbols, Unknown};

/// How many instructions above a cut point are searched for choices.
const MAX_SEARCHED: usize = 1024;

/// A value of either function.
pub(super) type Named = (Side, Value);

/// An operation, with the number of its choice.
type Chosen = (Rc<Canonical>, u32);

/// What the paths from one cut point share.
pub(super) struct Start<'a> {
    pub context: Rc<Context<'a>>,
    pub symbols: RefCell<Symbols>,
    /// The values that the invariant gives the symbol of a value of the original.
    aliases: FxHashMap<Named, Value>,
    /// The symbols at the cut point that have been asked for.
    initial: RefCell<FxHashMap<Named, Symbol>>,
    place: Place,
    /// How many choices have been numbered.
    choices: Cell<u32>,
    /// The operations that have made a choice before the cut point, under their operands. The result's come first.
    earlier_choices: OnceCell<FxHashMap<Operands, Vec<Chosen>>>,
}

impl<'a> Start<'a> {
    pub fn new(context: Rc<Context<'a>>, place: Place, aliases: FxHashMap<Named, Value>) -> Self {
        let symbols = RefCell::new(Symbols::new(context.world.integers_have_origins));
        let (initial, choices, earlier_choices) = Default::default();
        Self { context, symbols, aliases, initial, place, choices, earlier_choices }
    }

    /// A number that no choice has.
    pub fn new_choice(&self) -> u32 {
        self.choices.replace(self.choices.get() + 1)
    }

    /// A choice that was made before the cut point, for an operation of the original to make again.
    pub fn earlier_choice(&self, operation: &Canonical, operands: &[Symbol]) -> Option<u32> {
        let earlier = self.earlier_choices.get_or_init(|| {
            let mut found: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for side in [Side::After, Side::Before] {
                let track = &self.context.tracks[side as usize];
                let above = track.above(self.place[side as usize]).take(MAX_SEARCHED);
                for value in above.filter(|&value| track.function[value].traits().contains(Traits::CHOOSES)) {
                    let (symbol, symbols) = (self.initial((side, value)), self.symbols.borrow());
                    if let Form::Opaque(operation, Some(number)) = symbols.form(symbol) {
                        let operands = symbols[symbol].expression.operands.clone();
                        found.entry(operands).or_default().push((operation.clone(), *number));
                    }
                }
            }
            found
        });
        earlier.get(operands)?.iter().find(|(other, _)| operation.allows(other)).map(|&(_, number)| number)
    }

    pub fn make(&self, form: Form, sort: Sort, operands: &[Symbol]) -> Symbol {
        self.symbols.borrow_mut().make(form, sort, operands)
    }

    /// The symbol that a value has at the cut point.
    ///
    /// In SSA form the operands of a value that exists there have not changed since it was computed, so its definition
    /// still holds. Aliases that go round in a circle end in a value of which nothing is known.
    pub fn initial(&self, named: Named) -> Symbol {
        let known = |named: &Named| self.initial.borrow().get(named).copied();
        if let Some(symbol) = known(&named) {
            return symbol;
        }
        let (mut pending, mut visited) = (vec![named], FxHashSet::default());
        while let Some(&(side, value)) = pending.last() {
            let sources: Vec<_> = match self.aliases.get(&(side, value)) {
                Some(&alias) => vec![(Side::Before, alias)],
                None => self.inputs((side, value)).unwrap_or_default().iter().map(|&input| (side, input)).collect(),
            };
            let symbols: Option<Vec<_>> = sources.iter().map(known).collect();
            if symbols.is_none() && visited.insert((side, value)) {
                pending.extend(sources.into_iter().filter(|source| known(source).is_none()));
                continue;
            }
            pending.pop();
            if known(&(side, value)).is_none() {
                let symbol = match symbols {
                    Some(symbols) if self.aliases.contains_key(&(side, value)) => symbols[0],
                    Some(symbols) if self.inputs((side, value)).is_some() => {
                        self.computed((side, value), &symbols, None)
                    }
                    _ => self.uncomputed((side, value)),
                };
                self.initial.borrow_mut().insert((side, value), symbol);
                self.context.solver.borrow_mut().work += 1;
            }
        }
        self.initial.borrow()[&named]
    }

    /// The values that an instruction's result is a function of, if it is one.
    pub fn inputs(&self, (side, value): Named) -> Option<&'a [Value]> {
        let (function, pair) = (self.context.tracks[side as usize].function, &self.context.pair);
        let node = &function[value];
        match (&node.op, function.operation(value)) {
            (Op::Integer(operator), _) => (operator.opcode != Opcode::Freeze).then_some(&node.operands),
            (_, Some((_, operands))) => Some(operands),
            (Op::Opaque(_), _) if !is_pure_call(function, value) => {
                let is_function = node.traits() & (Traits::REPEATABLE | Traits::READS) == Traits::REPEATABLE;
                (is_function && node.is_removable() && pair.is_told_in_full(side, value)).then_some(&node.operands)
            }
            _ => None,
        }
    }

    /// The result of an instruction, from the symbols of its [`Self::inputs`]. If it makes a choice and none is given,
    /// it makes a new one.
    pub fn computed(&self, (side, value): Named, inputs: &[Symbol], choice: Option<u32>) -> Symbol {
        let function = self.context.tracks[side as usize].function;
        let node = &function[value];
        let form = match (&node.op, function.operation(value)) {
            (&Op::Integer(operator), _) | (_, Some((operator, _))) => Form::Operation(operator),
            _ => {
                let choice = choice.or_else(|| node.traits().contains(Traits::CHOOSES).then(|| self.new_choice()));
                Form::Opaque(self.context.pair.canonical(side, value), choice)
            }
        };
        let result = self.make(form, Sort::of(node.ty), inputs);
        self.restricted(result, node.promise().map_or(&[], |promise| &promise.intervals))
    }

    /// A symbol that is poison outside some intervals, if there are any.
    pub fn restricted(&self, symbol: Symbol, intervals: &[(u128, u128)]) -> Symbol {
        let sort = self.symbols.borrow()[symbol].expression.sort;
        if intervals.is_empty() { symbol } else { self.make(Form::Restricted(intervals.into()), sort, &[symbol]) }
    }

    fn uncomputed(&self, (side, value): Named) -> Symbol {
        let function = self.context.tracks[side as usize].function;
        let Some(constant) = function.as_constant(value) else { return self.unknown((side, value)) };
        let (ty, pair) = (function[value].ty, &self.context.pair);
        let is_float = function.types().float_format(ty).is_some();
        let known = |identity, intervals: &[_], is_defined: bool| {
            Form::Unknown(Unknown {
                identity,
                intervals: intervals.into(),
                can_be_undef: !is_defined,
                can_be_poison: !is_defined,
                has_origin: self.context.world.integers_have_origins && !is_defined,
            })
        };
        let form = match constant {
            Constant::Integer(pattern) => Form::Integer(*pattern),
            Constant::Poison => Form::Poison,
            Constant::Undef if is_float || ty.width().is_some() => Form::Undef,
            Constant::Undef => known(Identity::Undef, &[], false),
            Constant::Global { name, non_null } => {
                known(Identity::Global(name.clone()), &[(u128::from(*non_null), mask(POINTER_WIDTH))], true)
            }
            Constant::BlockAddress(block) => match pair.address_number(side, *block) {
                Some(number) => known(Identity::Block(number), &[], true),
                None => return self.unknown((side, value)),
            },
            // The number of a node means nothing in the other module.
            Constant::Other(_) if ty == thimble_ir::Type::METADATA => return self.unknown((side, value)),
            Constant::Other(literal) => {
                let is_number = matches!(literal.expression().form, thimble_ir::Form::Float(_));
                known(Identity::Constant(pair.canonical(side, value)), &[], is_number)
            }
        };
        self.make(form, Sort::of(ty), &[])
    }

    /// A new symbol for an instance of a value. Of the original's, its attributes and its definedness are known.
    pub fn unknown(&self, (side, value): Named) -> Symbol {
        let track = &self.context.tracks[side as usize];
        let node = &track.function[value];
        let mut unknown = self.anything(Some(value).filter(|_| side == Side::Before));
        unknown.has_origin = unknown.has_origin && track.subject.provenance.is_carried_by(track.function, value);
        if side == Side::Before {
            let definedness = track.subject.definedness();
            unknown.intervals = node.promise().map_or(Intervals::default(), |promise| promise.intervals[..].into());
            unknown.can_be_undef = !definedness.is_never_undef(value);
            unknown.can_be_poison = !definedness.is_well_defined(value);
        }
        self.make(Form::Unknown(unknown), Sort::of(node.ty), &[])
    }

    pub fn anything(&self, value: Option<Value>) -> Unknown {
        let identity = Identity::Numbered(self.symbols.borrow().unused_number(), value);
        let has_origin = self.context.world.integers_have_origins;
        Unknown { identity, intervals: Intervals::default(), can_be_undef: true, can_be_poison: true, has_origin }
    }
}
