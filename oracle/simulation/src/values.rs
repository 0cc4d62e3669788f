//! The symbols of computed values, and of what exists at a cut point.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::{Expr, Name, Place, Side, Symbol, is_computation, is_plain_access, sole_input};
use thimble_ir::{Op, Role, Traits, Type, Value};
use thimble_word::{Opcode, mask};

use crate::Context;
use crate::address::Addresses;
use crate::assumptions::demanded_bytes;
use crate::comparison::Canonical;
use crate::symbol::{Form, Identity, Intervals, Operands, Sort, Source, Symbols, Unknown};

/// How many instructions above a cut point are searched for choices.
const MAX_SEARCHED: usize = 1024;

/// A value of either function.
pub(super) type Named = (Side, Value);

/// What has a symbol at a cut point.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Value(Named),
    /// As [`Name::Contents`].
    Contents(Value),
}

impl From<Name> for Subject {
    fn from(name: Name) -> Self {
        match name {
            Name::Value(value) => Self::Value((Side::Before, value)),
            Name::Contents(access) => Self::Contents(access),
        }
    }
}

/// An operation, with the number of its choice.
type Chosen = (Rc<Canonical>, u32);

/// What the paths from one cut point share.
pub(super) struct Start<'a> {
    pub context: Rc<Context<'a>>,
    pub symbols: RefCell<Symbols>,
    pub addresses: RefCell<Addresses>,
    /// The values and memory contents that the invariant equates with an expression.
    aliases: FxHashMap<Subject, Expr>,
    /// The symbols at the cut point that have been asked for.
    initial: RefCell<FxHashMap<Subject, Symbol>>,
    pub place: Place,
    /// How many choices have been numbered.
    choices: Cell<u32>,
    /// The operations that have made a choice before the cut point, under their operands. The result's come first.
    earlier_choices: OnceCell<FxHashMap<Operands, Vec<Chosen>>>,
}

impl<'a> Start<'a> {
    pub fn new(context: Rc<Context<'a>>, place: Place, aliases: FxHashMap<Subject, Expr>) -> Self {
        let symbols = RefCell::new(Symbols::new(context.world.integers_have_origins));
        let (addresses, initial, choices, earlier_choices) = Default::default();
        Self { context, symbols, addresses, aliases, initial, place, choices, earlier_choices }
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
                    let (symbol, symbols) = (self.initial(Subject::Value((side, value))), self.symbols.borrow());
                    let symbol = symbols.negation_of(symbol).unwrap_or(symbol);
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

    pub fn integer(&self, width: u32, pattern: u128) -> Symbol {
        self.make(Form::Integer(pattern & mask(width)), Sort::Integer(width), &[])
    }

    pub fn operate(&self, opcode: Opcode, width: u32, operands: &[Symbol]) -> Symbol {
        self.make(Form::Operation(opcode.into()), Sort::Integer(width), operands)
    }

    /// The symbol of an expression, from those of its names.
    pub fn express(&self, expr: &Expr, symbol_of: &impl Fn(Name) -> Option<Symbol>) -> Option<Symbol> {
        Some(match expr {
            Expr::Name(name) => symbol_of(*name)?,
            Expr::Constant(width, pattern) => self.integer(*width, *pattern),
            Expr::Undef(access) => self.undef(self.context.accessed_type(Side::Before, *access)),
            Expr::Displaced(operands) => {
                self.displaced(self.express(&operands[0], symbol_of)?, self.express(&operands[1], symbol_of)?)
            }
            Expr::Operation(operator, width, operands) => {
                let operands: Option<Operands> = operands.iter().map(|it| self.express(it, symbol_of)).collect();
                self.make(Form::Operation(*operator), Sort::Integer(*width), &operands?)
            }
        })
    }

    /// The symbol that an expression has at the cut point.
    pub fn initially(&self, expr: &Expr) -> Symbol {
        self.express(expr, &|name| Some(self.initial(name.into()))).expect("each name has a symbol")
    }

    /// The symbol that something has at the cut point.
    ///
    /// In SSA form, the operands of a value that is available there have not changed since it was computed, so its
    /// definition still holds. A cycle is broken by making one member unknown, which only forgets an equation. An alias
    /// may be visited twice, so the walk gives up a definition first: the invariant's other statements rely on aliases.
    pub fn initial(&self, subject: Subject) -> Symbol {
        let known = |subject: &Subject| self.initial.borrow().get(subject).copied();
        if let Some(symbol) = known(&subject) {
            return symbol;
        }
        let (mut pending, mut visits) = (vec![subject], FxHashMap::<_, usize>::default());
        let mut may_visit = |subject: Subject| {
            let count = visits.entry(subject).or_default();
            *count += 1;
            *count <= if self.aliases.contains_key(&subject) { 2 } else { 1 }
        };
        while let Some(&subject) = pending.last() {
            let sources = self.sources(subject);
            let symbols: Option<Vec<_>> = sources.iter().flatten().map(known).collect();
            if symbols.is_none() && may_visit(subject) {
                pending.extend(sources.into_iter().flatten().filter(|source| known(source).is_none()));
                continue;
            }
            pending.pop();
            if known(&subject).is_none() {
                let symbol = match (symbols.filter(|_| sources.is_some()), self.aliases.get(&subject), subject) {
                    (Some(_), Some(alias), _) => self.initially(alias),
                    (Some(symbols), None, Subject::Value(named)) => self.defined(named, &symbols),
                    (_, _, Subject::Value(named)) => self.uncomputed(named),
                    (_, _, Subject::Contents(access)) => {
                        self.contents(self.context.accessed_type(Side::Before, access))
                    }
                };
                self.initial.borrow_mut().insert(subject, symbol);
                self.context.solver.borrow_mut().work += 1;
            }
        }
        self.initial.borrow()[&subject]
    }

    /// What the symbol of something at the cut point is made from, unless it is an unknown or a constant.
    fn sources(&self, subject: Subject) -> Option<Vec<Subject>> {
        if let Some(alias) = self.aliases.get(&subject) {
            return Some(alias.names().into_iter().map(Subject::from).collect());
        }
        let Subject::Value((side, value)) = subject else { return None };
        let track = &self.context.tracks[side as usize];
        let node = &track.function[value];
        if track.function.is_load(value) {
            return (!self.exists((side, value))).then(|| vec![Subject::Contents(value)]);
        }
        if let Some(input) = sole_input(track.function, value).filter(|_| self.exists((side, value))) {
            return Some(vec![Subject::Value((side, input))]);
        }
        let is_frozen = side == Side::After && node.op == Op::Integer(Opcode::Freeze.into());
        let inputs = if is_frozen { &node.operands } else { self.context.inputs((side, value))? };
        Some(inputs.iter().map(|&input| Subject::Value((side, input))).collect())
    }

    fn exists(&self, (side, value): Named) -> bool {
        self.context.tracks[side as usize].has_before(value, self.place[side as usize])
    }

    /// The symbol of a value, from those of its [`Self::sources`].
    fn defined(&self, (side, value): Named, sources: &[Symbol]) -> Symbol {
        let function = self.context.tracks[side as usize].function;
        match function[value].op {
            Op::Phi => sources[0],
            _ if function.is_load(value) => self.promised((side, value), sources[0]),
            Op::Integer(operator) if operator.opcode == Opcode::Freeze => self.frozen(sources[0]),
            _ => self.computed((side, value), sources, None),
        }
    }

    /// The result of an instruction, from the symbols of its [`Context::inputs`]. If it makes a choice and none is
    /// given, it makes a new one.
    pub fn computed(&self, (side, value): Named, inputs: &[Symbol], choice: Option<u32>) -> Symbol {
        let function = self.context.tracks[side as usize].function;
        let node = &function[value];
        if let Op::Integer(operator) = node.op
            && let Some(answer) = self.folded_comparison(operator, inputs)
        {
            return answer;
        }
        let form = match (&node.op, function.operation(value)) {
            (&Op::Integer(operator), _) | (_, Some((operator, _))) => Form::Operation(operator),
            _ => {
                let choice = choice.or_else(|| node.traits().contains(Traits::CHOOSES).then(|| self.new_choice()));
                Form::Opaque(self.context.pair.canonical(side, value), choice)
            }
        };
        let result = self.stepped(form, self.sort((side, value)), inputs);
        self.restricted(result, node.promise().map_or(&[], |promise| &promise.intervals))
    }

    /// The result of a new `freeze`.
    pub fn frozen(&self, operand: Symbol) -> Symbol {
        let (number, sort) = {
            let symbols = self.symbols.borrow();
            if symbols.pattern(operand).is_some() {
                return operand;
            }
            (symbols.unused_number(), symbols[operand].expression.sort)
        };
        self.make(Form::Frozen(number), sort, &[operand])
    }

    /// The result of a defined load of `contents`, which is poison if they violate the load's metadata.
    pub fn promised(&self, (side, load): Named, contents: Symbol) -> Symbol {
        let node = &self.context.tracks[side as usize].function[load];
        let Some((opaque, promise)) = node.opaque().zip(node.promise()) else { return contents };
        let count = opaque.metadata().iter().filter(|it| it.role() == Role::Poison).count();
        if promise.well_defined || count == 0 {
            return contents;
        }
        let restricted = self.restricted(contents, &promise.intervals);
        // The intervals fully describe a `!range` or a `!nonnull`, and a load has at most one of those.
        let is_told = count == 1 && !promise.intervals.is_empty();
        let form = Form::Promised(Rc::new(opaque.metadata().clone()));
        if is_told { restricted } else { self.make(form, self.sort((side, load)), &[restricted]) }
    }

    /// A symbol that is poison outside some intervals, if there are any.
    pub fn restricted(&self, symbol: Symbol, intervals: &[(u128, u128)]) -> Symbol {
        let sort = self.symbols.borrow()[symbol].expression.sort;
        if intervals.is_empty() { symbol } else { self.make(Form::Restricted(intervals.into()), sort, &[symbol]) }
    }

    fn uncomputed(&self, named @ (side, value): Named) -> Symbol {
        let function = self.context.tracks[side as usize].function;
        match function.as_constant(value) {
            Some(constant) => self.constant(named, constant).unwrap_or_else(|| self.unknown(named)),
            None if self.exists(named) => self.unknown(named),
            None => self.make(Form::Unknown(self.arbitrary(self.numbered(Source::Elsewhere))), self.sort(named), &[]),
        }
    }

    pub fn sort(&self, (side, value): Named) -> Sort {
        self.context.world.sort(self.context.pair.type_of(side, value))
    }

    /// A fresh symbol for an instance of a value. For a value of the original, it records attributes and definedness.
    pub fn unknown(&self, (side, value): Named) -> Symbol {
        let track = &self.context.tracks[side as usize];
        let node = &track.function[value];
        let source = if side == Side::Before { Source::Value(value) } else { Source::Elsewhere };
        let mut unknown = self.arbitrary(self.numbered(source));
        unknown.has_origin = unknown.has_origin && track.subject.provenance.is_carried_by(track.function, value);
        if side == Side::Before {
            let definedness = track.subject.definedness();
            let is_steady = self.context.world.inputs_are_defined && !track.has_own_undef(value);
            unknown.intervals = node.promise().map_or(Intervals::default(), |promise| promise.intervals[..].into());
            let is_demanded =
                track.function.parameter_attributes(value).is_some_and(thimble_semantics::Attributes::forbids_poison);
            unknown.can_be_undef = !is_steady && !is_demanded && !definedness.is_never_undef(value);
            unknown.can_be_poison = !is_demanded && !definedness.is_well_defined(value);
            self.context.describe_object(value, &mut unknown);
        }
        self.make(Form::Unknown(unknown), self.sort((side, value)), &[])
    }

    /// A new symbol for what some bytes hold.
    pub fn contents(&self, ty: Type) -> Symbol {
        let can_be_undef = !self.context.world.inputs_are_defined;
        let unknown = Unknown { can_be_undef, ..self.arbitrary(self.numbered(Source::Memory)) };
        self.make(Form::Unknown(unknown), self.context.world.sort(ty), &[])
    }

    fn numbered(&self, source: Source) -> Identity {
        Identity::Numbered(self.symbols.borrow().unused_number(), source)
    }

    pub fn arbitrary(&self, identity: Identity) -> Unknown {
        let (has_origin, intervals) = (self.context.world.integers_have_origins, Intervals::default());
        Unknown {
            identity,
            intervals,
            can_be_undef: true,
            can_be_poison: true,
            has_origin,
            bytes: 0,
            may_lack_bytes: false,
            alignment: 1,
        }
    }

    pub fn well_defined(&self, identity: Identity) -> Unknown {
        Unknown { can_be_undef: false, can_be_poison: false, has_origin: false, ..self.arbitrary(identity) }
    }
}

impl<'a> Context<'a> {
    /// The values that an instruction's result is a function of, if it is one.
    pub(super) fn inputs(&self, (side, value): Named) -> Option<&'a [Value]> {
        let function = self.tracks[side as usize].function;
        let node = &function[value];
        match (&node.op, function.operation(value)) {
            (Op::Integer(operator), _) => (operator.opcode != Opcode::Freeze).then_some(&node.operands),
            (_, Some((_, operands))) => Some(operands),
            (Op::Opaque(_), _) if is_computation(function, value) => {
                // The canonical form of a call omits its callee's attributes, and `step` ignores them too.
                let callee = function.call(value).filter(|it| it.intrinsic.is_some()).and_then(|it| it.callee.as_ref());
                let is_told = self.pair.is_told_in_full(side, value)
                    && callee.is_none_or(|it| !it.parameters.iter().any(|it| it.has_role(Role::Poison)));
                (node.is_removable() && is_told).then_some(&node.operands)
            }
            _ => None,
        }
    }

    /// The type of what a load or store moves, in the table that both functions share.
    pub(super) fn accessed_type(&self, side: Side, access: Value) -> Type {
        let function = self.tracks[side as usize].function;
        self.pair.type_of(side, if function.is_load(access) { access } else { function[access].operands[0] })
    }

    /// The address of a plain access of the original.
    pub(super) fn accessed_pointer(&self, access: Value) -> Option<Value> {
        let function = self.tracks[0].function;
        (function.has_value(access) && is_plain_access(function, access))
            .then(|| function.access(access))?
            .map(|it| it.0)
    }

    /// Notes how many bytes an alloca, a parameter or the result of a call is known to have, and its alignment.
    fn describe_object(&self, pointer: Value, unknown: &mut Unknown) {
        let (function, types) = (self.tracks[0].function, self.tracks[0].function.types());
        let size = |ty: Type| types.stride(ty).filter(|_| types.is_size_known(ty));
        if let Some(alloca) = function.allocation(pointer) {
            let count = function[pointer].operands.first().map_or(Some(1), |&count| function.as_integer(count));
            let bytes = || size(alloca.element)?.checked_mul(count?.try_into().ok()?);
            (unknown.bytes, unknown.alignment) = (bytes().unwrap_or(0), alloca.alignment.unwrap_or(1));
        }
        let of_call = function.call(pointer).into_iter().flat_map(|call| call.interfaces().map(|it| &it.result));
        for attributes in of_call.chain(function.parameter_attributes(pointer)) {
            if matches!(function[pointer].ty, Type::Pointer(_)) {
                let (bytes, unless_null) = (demanded_bytes(function, attributes), attributes.dereferenceable_or_null());
                unknown.may_lack_bytes |= unless_null > bytes;
                unknown.bytes = unknown.bytes.max(bytes).max(unless_null);
                unknown.alignment = unknown.alignment.max(attributes.alignment());
            }
        }
    }
}
