//! Expressions for peepholes: instances of the listed idioms, near misses of them, and random chains of operators.

use std::sync::LazyLock;

use thimble_ir::{Expression, Form, Type, Value};
use thimble_semantics::FastMath;
use thimble_word::{Flags, Opcode, mask};

use super::constants::{float_bits, large_number, related_number};
use super::operations::{Flagging, Operation, Style};
use super::patterns::{IDIOMS, Term, operations};
use super::types::Class;
use super::{Features, Writer};

type Choices = LazyLock<Vec<Operation>>;

/// Operations whose operands and result have one type. Each is listed as often as it is to be drawn.
static ARITHMETIC: Choices = LazyLock::new(|| {
    operations(
        "add|add|add|add|add|add|add|add|add|add|add|add|sub|sub|sub|sub|sub|sub|sub|mul|mul|mul|mul|mul|mul|and|and|and|\
         logic|logic|logic|logic|logic|shl|shl|lshr|shift|shift|shift|shift|shift|div|div|div|div|rem|rem|rem|not|not|neg|\
         neg|minmax|minmax|abs|abs|sat|ctlz|cttz|ctpop|bswap|bitreverse|fshl|fshr|scmp|ucmp|ushl.sat|sshl.sat|freeze",
    )
});
static FLOAT_ARITHMETIC: Choices = LazyLock::new(|| {
    operations(
        "fadd|fadd|fadd|fadd|fadd|fadd|fadd|fadd|fsub|fsub|fsub|fsub|fsub|fsub|fmul|fmul|fmul|fmul|fmul|fmul|fmul|fdiv|fdiv|\
         fdiv|fdiv|fdiv|frem|fneg|fneg|fneg|fneg|fabs|fabs|fabs|copysign|sqrt|fma|fmuladd|fminmax|rounding|ldexp|canonicalize",
    )
});
static LOGIC: Choices = LazyLock::new(|| operations("both|either|xor|not|equality|l.and|l.or"));
static TESTS: Choices = LazyLock::new(|| operations("cmp|cmp|cmp|equality|equality|equality"));
static FLOAT_TESTS: Choices = LazyLock::new(|| operations("fcmp|fcmp|is.fpclass"));
static CASTS: Choices = LazyLock::new(|| operations("ext|ext|trunc|trunc|trunc|sitofp|uitofp|bitcast"));
static FLOAT_CASTS: Choices =
    LazyLock::new(|| operations("fpext|fpext|fptrunc|fptrunc|fptosi|fptosi|fptoui|fptosi.sat|fptoui.sat|bitcast"));
static OVERFLOWS: Choices = LazyLock::new(|| {
    operations(
        "uadd.with.overflow|sadd.with.overflow|usub.with.overflow|ssub.with.overflow|umul.with.overflow|smul.with.overflow",
    )
});

/// Groups of operations that are substituted for each other to make a near miss.
static SIBLINGS: LazyLock<[Vec<Operation>; 8]> = LazyLock::new(|| {
    ["cmp", "add|sub|mul|logic", "shift", "div|rem", "ext", "minmax|sat", "fcmp", "fadd|fsub|fmul|fdiv"].map(operations)
});

/// Which constants an expression has.
#[derive(Clone, Copy, PartialEq)]
enum Magnitude {
    Mild,
    Edge,
    /// So large that combining two overflows.
    Large,
}

/// The state of one expression: its types and flags, and the bindings of its pattern's names.
pub(super) struct Instance {
    pub style: Style,
    /// The type of `x`. All other types in the expression have the same number of lanes.
    usual: Type,
    magnitude: Magnitude,
    values: Vec<(&'static str, Value)>,
    terms: Vec<(&'static Term, Value)>,
    numbers: Vec<(&'static str, u128)>,
    choices: Vec<(&'static str, Operation)>,
    last_number: Option<u128>,
    last_operation: Option<Operation>,
}

impl Instance {
    pub fn bind(&mut self, name: &'static str, value: Value) {
        self.values.insert(0, (name, value));
    }

    /// Forgets the values but not the operations, so that the next instance of a pattern is like the last.
    pub fn unbind(&mut self, keeps_numbers: bool) {
        self.values.clear();
        self.terms.clear();
        self.numbers.retain(|_| keeps_numbers);
    }
}

fn lookup<K: PartialEq, T: Copy>(pairs: &[(K, T)], key: K) -> Option<T> {
    pairs.iter().find(|(own, _)| *own == key).map(|&(_, value)| value)
}

impl Writer<'_, '_> {
    /// Settings for a mild expression over numbers like those of `ty`. Such an expression may decide a branch.
    pub(super) fn mild_instance(&mut self, ty: Type) -> Instance {
        let format = self.types().float_format(self.scalar(ty)).unwrap_or(self.palette.format);
        let width = if self.class(ty) == Class::Integer { self.width(ty) } else { self.palette.widths[0] };
        let narrow = if width > 16 && self.dice.chance(50) { 8 } else { width.next_power_of_two() / 2 };
        let wide = if width < 16 && self.dice.chance(50) { 32 } else { (width + 1).next_power_of_two().min(128) };
        let widths = if self.has(Features::WIDTHS) { [narrow, width, wide] } else { [width; 3] };
        let fast_math = if self.dice.chance(20) { self.fast_math() } else { FastMath::empty() };
        let style = Style { flagging: Flagging::Mild, fast_math, widths, format, pair: None };
        let (usual, magnitude) = (self.like(ty, Type::Integer(width)), Magnitude::Mild);
        let (values, terms, numbers, choices, last_number, last_operation) = Default::default();
        Instance { style, usual, magnitude, values, terms, numbers, choices, last_number, last_operation }
    }

    /// Settings for an expression that is only observed, and so may freely be poison.
    pub(super) fn bold_instance(&mut self, ty: Type) -> Instance {
        let mut instance = self.mild_instance(ty);
        let each = Flagging::Each;
        let flaggings = [
            (5, Flagging::None),
            (6, each(Flags::NSW)),
            (3, each(Flags::NUW)),
            (1, each(Flags::NSW | Flags::NUW)),
            (4, Flagging::Random),
        ];
        instance.style.flagging = self.dice.weighted(&flaggings);
        instance.style.fast_math = if self.dice.chance(70) { self.fast_math() } else { FastMath::empty() };
        instance.magnitude = self.dice.weighted(&[(3, Magnitude::Mild), (12, Magnitude::Edge), (6, Magnitude::Large)]);
        instance
    }

    /// Usually picks flags that allow only one correct result, because runs cannot check the others.
    fn fast_math(&mut self) -> FastMath {
        let exact = FastMath::NNAN | FastMath::NINF | FastMath::NSZ;
        let drawn = FastMath::from_bits_retain(self.dice.bits(7) as u8);
        match self.dice.below(10) {
            _ if !self.has(Features::FASTMATH) => FastMath::empty(),
            0..4 => self.dice.pick(&[FastMath::NNAN, FastMath::NINF, FastMath::NSZ]),
            4..9 => drawn & exact,
            _ => drawn,
        }
    }

    /// Writes an idiom or a chain, and observes it.
    pub(super) fn idiom(&mut self) {
        if self.sometimes(Features::VECTORS, 25) {
            return self.vector_idiom();
        }
        let mut ty = if self.sometimes(Features::FLOATS, 50) { self.palette.format.ty() } else { self.integer_type() };
        if self.sometimes(Features::VECTORS, 25) {
            let element = if self.class(ty) == Class::Float { ty } else { self.palette.stored };
            ty = self.like(self.palette.vectors[0], element);
        }
        let mut instance = self.bold_instance(ty);
        let (mut value, links) = match self.dice.chance(50) {
            true => (self.source(ty), self.dice.pick(&[2, 2, 2, 1, 3, 3])),
            false => {
                let pattern = self.pattern(&IDIOMS, self.class(ty) == Class::Float);
                (self.instantiate(pattern, &mut instance), self.dice.pick(&[0, 0, 0, 1]))
            }
        };
        for link in 0..links {
            // Many rewrites differ for an operand that has another use.
            if link > 0 && self.dice.chance(12) {
                let other = self.link(value, &mut instance);
                self.observe(other);
            }
            value = self.link(value, &mut instance);
        }
        if self.ty(value) == Type::BOOLEAN && instance.style.flagging == Flagging::None && self.dice.chance(25) {
            return self.conditional_on(value);
        }
        self.observe(value);
    }

    /// Picks a pattern that the case has the features for. `has_floats` selects floating-point or integer patterns.
    pub(super) fn pattern(&mut self, patterns: &'static [Term], has_floats: bool) -> &'static Term {
        let fits = |term: &&Term| self.has(term.needs) && term.needs.contains(Features::FLOATS) == has_floats;
        let fitting: Vec<_> = patterns.iter().filter(fits).collect();
        self.dice.pick(&fitting)
    }

    /// An operand of an idiom: most often a parameter.
    fn source(&mut self, ty: Type) -> Value {
        if self.dice.chance(if self.draft.loop_depth > 0 { 70 } else { 25 }) {
            self.value(ty)
        } else {
            self.invariant(ty)
        }
    }

    pub(super) fn instantiate(&mut self, term: &'static Term, instance: &mut Instance) -> Value {
        if term.operations.is_empty() {
            return self.named_value(term.head, instance);
        }
        if let Some(value) = lookup(&instance.terms, term) {
            return value;
        }
        let operation = self.choose(term, instance);
        // A constant takes the type of the neighbouring operand, so the other operands are instantiated first.
        let is_constant = |term: &Term| term.operations.is_empty() && !term.head.starts_with(char::is_lowercase);
        let values: Vec<_> =
            term.operands.iter().map(|it| (!is_constant(it)).then(|| self.instantiate(it, instance))).collect();
        let shared = usize::from(operation == Operation::Int(Opcode::Select));
        let beside = values[shared..].iter().flatten().next().map(|&value| self.ty(value));
        let mut operands = Vec::new();
        for (value, operand) in values.into_iter().zip(&term.operands) {
            operands.push(value.unwrap_or_else(|| self.named_constant(operand.head, beside, instance)));
        }
        self.commute(operation, &mut operands);
        let value = self.apply(operation, &operands, &mut instance.style);
        instance.terms.push((term, value));
        value
    }

    /// Chooses a term's operation: usually the one that its name was bound to before, and sometimes a near miss.
    fn choose(&mut self, term: &'static Term, instance: &mut Instance) -> Operation {
        let is_group = term.operations.len() > 1;
        let earlier = lookup(&instance.choices, term.head).filter(|_| is_group && !self.dice.chance(25));
        let operation = earlier.unwrap_or_else(|| self.allowed(&term.operations));
        instance.choices.push((term.head, operation));
        let siblings = SIBLINGS.iter().find(|siblings| siblings.contains(&operation));
        siblings.filter(|_| self.dice.chance(4)).map_or(operation, |siblings| self.allowed(siblings))
    }

    /// One of the operations that the case has the features for. There must be one.
    fn allowed(&mut self, operations: &[Operation]) -> Operation {
        let allowed: Vec<_> = operations.iter().copied().filter(|operation| self.has(operation.needs())).collect();
        self.dice.pick(&allowed)
    }

    /// At times swaps two operands where that changes little or nothing, as a rewrite must match both orders.
    fn commute(&mut self, operation: Operation, operands: &mut [Value]) {
        use Opcode::*;
        let percent = match (operation, &*operands) {
            (Operation::Int(Select), _) => 6,
            (_, &[_, right]) if self.is_constant(right) => 0,
            (Operation::Int(Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax) | Operation::Logical(_), _) => 25,
            (Operation::Int(ICmp(_)) | Operation::FloatTest(_), _) => 10,
            _ => 0,
        };
        if percent > 0 && self.dice.chance(percent) {
            operands.swap(operands.len() - 2, operands.len() - 1);
        }
    }

    fn named_value(&mut self, name: &'static str, instance: &mut Instance) -> Value {
        if let Some(value) = lookup(&instance.values, name) {
            return value;
        }
        let scalar = match name {
            "f" | "g" | "h" => instance.style.format.ty(),
            "a" | "b" => Type::Integer(instance.style.widths[0]),
            _ => self.scalar(instance.usual),
        };
        let ty = self.like(instance.usual, scalar);
        let is_taken = |value| instance.values.iter().any(|&(_, taken)| taken == value);
        let mut value = self.source(ty);
        for _ in 0..2 {
            value = if is_taken(value) { self.source(ty) } else { value };
        }
        // Many rewrites depend on what is known about an operand, so it is sometimes a computed value.
        if self.dice.chance(if is_taken(value) { 80 } else { 12 }) {
            value = self.arithmetic(value, instance);
        }
        if matches!(name, "p" | "q" | "r") {
            value = self.comparison(value, instance);
        }
        instance.values.push((name, value));
        value
    }

    fn named_constant(&mut self, name: &'static str, beside: Option<Type>, instance: &mut Instance) -> Value {
        let is_float = matches!(name, "K" | "L" | "INF") || name.contains('.');
        let ty = beside.unwrap_or_else(|| {
            if is_float { self.like(instance.usual, instance.style.format.ty()) } else { instance.usual }
        });
        if let (Some(format), Ok(number)) = (self.types().float_format(self.scalar(ty)), name.parse()) {
            return self.uniform(ty, float_bits(format, number));
        }
        let (operator, name) = match name.strip_prefix(['-', '~']) {
            Some(rest) => (&name[..1], rest),
            None => ("", name),
        };
        let (name, step) = name.strip_suffix("-1").map_or((name, 0), |name| (name, 1));
        let number = self.named_number(name, ty, instance).wrapping_sub(step);
        let number = match operator {
            "-" => number.wrapping_neg(),
            "~" => !number,
            _ if self.dice.chance(4) && !is_float => self.dice.near(number),
            _ => number,
        };
        self.constant_around(ty, number, instance)
    }

    fn named_number(&mut self, name: &'static str, ty: Type, instance: &mut Instance) -> u128 {
        let (width, usual) = (self.width(ty), instance.style.widths[1]);
        let number = match (name, lookup(&instance.numbers, name)) {
            (_, Some(number)) => return number,
            ("C" | "D" | "E" | "K" | "L", _) => self.bits_for(ty, instance),
            ("S" | "R", _) => self.count_for(width, instance),
            ("W-S", _) => return u128::from(width).wrapping_sub(self.named_number("S", ty, instance)),
            ("P", _) => return 1 << self.named_number("S", ty, instance),
            ("Q", _) => return 1 << self.named_number("R", ty, instance),
            ("W", _) => return width.into(),
            ("U", _) => return usual.into(),
            ("MIN", _) => return 1 << (width - 1),
            ("HALF", _) => return 1 << (usual - 1),
            ("WHOLE", _) => return mask(usual).wrapping_add(1),
            _ => return name.parse().unwrap_or_else(|_| panic!("there is no constant `{name}`")),
        };
        instance.numbers.push((name, number));
        number
    }

    /// The bits of a new constant, which is often related to the previous one.
    fn bits_for(&mut self, ty: Type, instance: &mut Instance) -> u128 {
        let (width, is_float) = (self.width(ty), self.class(ty) == Class::Float);
        let bits = match (instance.magnitude, instance.last_number) {
            (Magnitude::Mild, _) => self.mild_bits(ty),
            _ if is_float => return self.edge_bits(ty),
            (_, Some(last)) if self.dice.chance(30) => related_number(&mut self.dice, last & mask(width), width),
            (Magnitude::Large, _) if self.dice.chance(75) => large_number(&mut self.dice, width),
            _ => self.edge_bits(ty),
        };
        instance.last_number = Some(bits);
        bits
    }

    /// A new shift amount, which is often related to the previous constant.
    fn count_for(&mut self, width: u32, instance: &mut Instance) -> u128 {
        let (width, last) = (u128::from(width), instance.last_number.filter(|&last| last < width.into()));
        let count = match (self.dice.below(10), last) {
            (0..3, Some(last)) => last,
            (3, Some(last)) => self.dice.near(width - last),
            (0..6, _) if instance.magnitude != Magnitude::Large => 1 + self.dice.below(4) as u128,
            (6 | 7, _) => self.dice.pick(&[width - 1, width - 1, width / 2, 8]),
            _ => self.dice.below(width as usize) as u128,
        } % width;
        instance.last_number = Some(count);
        count
    }

    /// A constant with these bits in its lanes, of which at times one differs or is poison.
    fn constant_around(&mut self, ty: Type, bits: u128, instance: &Instance) -> Value {
        let Some(lanes) = self.lanes(ty).filter(|_| self.dice.chance(30)) else { return self.uniform(ty, bits) };
        let scalar = self.scalar(ty);
        let mut elements = vec![self.lane_of_bits(scalar, bits); lanes as usize];
        let other = if self.dice.chance(50) { self.mild_bits(ty) } else { self.edge_bits(ty) };
        let is_poison = instance.magnitude != Magnitude::Mild && self.sometimes(Features::POISON, 70);
        elements[self.dice.below(lanes as usize)] =
            if is_poison { Expression { ty: scalar, form: Form::Poison } } else { self.lane_of_bits(scalar, other) };
        self.literal(ty, Form::Aggregate(elements))
    }

    /// Applies one more operator to a number or a condition.
    pub(super) fn link(&mut self, value: Value, instance: &mut Instance) -> Value {
        let ty = self.ty(value);
        match (self.class(ty), self.dice.below(20)) {
            (Class::Boolean, 0..9) if self.has(Features::SELECTS) => {
                let result = if self.sometimes(Features::FLOATS, 40) {
                    self.like(ty, instance.style.format.ty())
                } else {
                    instance.usual
                };
                let [if_true, if_false] = [(); 2].map(|()| self.partner(result, instance));
                self.apply(Operation::Int(Opcode::Select), &[value, if_true, if_false], &mut instance.style)
            }
            (Class::Boolean, 9..14) => self.convert(value, instance.usual),
            (Class::Boolean, _) => {
                let other = self.named_value("p", instance);
                let operation = self.allowed(&LOGIC);
                let mut operands = [value, other][..operation.arity()].to_vec();
                self.commute(operation, &mut operands);
                self.apply(operation, &operands, &mut instance.style)
            }
            (_, 0..5) if instance.last_operation.is_some() => self.comparison(value, instance),
            (Class::Float, 5..8) => self.continue_with(&FLOAT_CASTS, value, instance),
            (Class::Integer, 5..8) if self.has(Features::WIDTHS) => self.continue_with(&CASTS, value, instance),
            (_, 8) if self.has(Features::SELECTS) => {
                let (condition, other) = (self.named_value("p", instance), self.partner(ty, instance));
                let arms = if self.dice.chance(50) { [value, other] } else { [other, value] };
                self.apply(Operation::Int(Opcode::Select), &[condition, arms[0], arms[1]], &mut instance.style)
            }
            _ => self.arithmetic(value, instance),
        }
    }

    /// Derives a number of the same type from this one. The last operator is often repeated, so that the two can be
    /// combined.
    pub(super) fn arithmetic(&mut self, value: Value, instance: &mut Instance) -> Value {
        let choices = if self.class(self.ty(value)) == Class::Float { &FLOAT_ARITHMETIC } else { &ARITHMETIC };
        match instance.last_operation.filter(|last| choices.contains(last) && self.dice.chance(22)) {
            Some(last) => self.continue_with(&[last], value, instance),
            None => self.continue_with(choices, value, instance),
        }
    }

    /// A test of a number.
    pub(super) fn comparison(&mut self, value: Value, instance: &mut Instance) -> Value {
        let choices = match self.class(self.ty(value)) {
            Class::Float => &FLOAT_TESTS,
            _ if self.sometimes(Features::INTRINSICS, 8) => &OVERFLOWS,
            _ => &TESTS,
        };
        self.continue_with(choices, value, instance)
    }

    fn continue_with(&mut self, choices: &[Operation], value: Value, instance: &mut Instance) -> Value {
        let (operation, ty, mut operands) = (self.allowed(choices), self.ty(value), vec![value]);
        for _ in 1..operation.arity() {
            operands.push(match operation.is_shift() && !self.dice.chance(15) {
                true => {
                    let count = self.count_for(self.width(ty), instance);
                    self.constant_around(ty, count, instance)
                }
                false => self.partner(ty, instance),
            });
        }
        let is_ordered = matches!(operation, Operation::Int(Opcode::Sub) | Operation::Float(_));
        if operands.len() == 2 && self.dice.chance(if is_ordered { 25 } else { 6 }) {
            operands.swap(0, 1);
        }
        // Many rewrites look for a repeated operand, as in `(x + y) - x`.
        instance.values.push(("", value));
        instance.last_operation = Some(operation);
        self.apply(operation, &operands, &mut instance.style)
    }

    /// Another operand: a constant, one that the expression has already, or a new one.
    fn partner(&mut self, ty: Type, instance: &mut Instance) -> Value {
        let used: Vec<_> = instance.values.iter().map(|&(_, value)| value).filter(|&it| self.ty(it) == ty).collect();
        match self.dice.below(20) {
            0..14 => {
                let bits = self.bits_for(ty, instance);
                self.ill_defined(ty, 2).unwrap_or_else(|| self.constant_around(ty, bits, instance))
            }
            14..17 if !used.is_empty() => self.dice.pick(&used),
            _ => {
                let value = if instance.magnitude == Magnitude::Mild { self.value(ty) } else { self.source(ty) };
                instance.values.push(("", value));
                value
            }
        }
    }
}
