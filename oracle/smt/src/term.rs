//! Hash-consed bit-vector terms. Constants are folded as terms are built, which is already enough to decide a branch on
//! a phi of constants.

mod range;
mod rewrite;

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use thimble_word::{Bit, MachineWord, Word};

/// A node's number. Its operands have lower ones.
pub(super) type Id = u32;

/// The width of a truth value, which is not a bit-vector.
pub(super) const TRUTH: u32 = 0;

/// How many nodes a new table has room for.
const USUAL_NODES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Shape {
    Variable(u32),
    Constant(u128),
    Not(Id),
    Select(Id, Id, Id),
    /// To the node's width: the low bits, or padded with zeros.
    Resize(Id),
    SignExtend(Id),
    Binary(Binary, Id, Id),
}

/// SMT-LIB's functions of two arguments. `And` serves truth values too.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Binary {
    Equal,
    UnsignedLess,
    SignedLess,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
}

/// One operation of a formula.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Node {
    pub(crate) shape: Shape,
    pub(crate) width: u32,
}

/// A node in less than half the space, as a key for hash-consing: its payload, then its kind and its width.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(Rust, packed(4))]
struct Key(u128, u64);

const _: () = assert!(3 * Id::BITS <= u128::BITS, "a payload holds three operands");

impl From<Node> for Key {
    #[inline]
    fn from(Node { shape, width }: Node) -> Self {
        let joined = |ids: &[Id]| ids.iter().fold(0, |all, &id| all << Id::BITS | u128::from(id));
        let (kind, payload) = match shape {
            Shape::Variable(number) => (0, number.into()),
            Shape::Constant(pattern) => (1, pattern),
            Shape::Not(operand) => (2, operand.into()),
            Shape::Select(condition, then, otherwise) => (3, joined(&[condition, then, otherwise])),
            Shape::Resize(operand) => (4, operand.into()),
            Shape::SignExtend(operand) => (5, operand.into()),
            Shape::Binary(binary, left, right) => (6, joined(&[binary as Id, left, right])),
        };
        Self(payload, kind << u32::BITS | u64::from(width))
    }
}

impl Shape {
    pub fn operands(self) -> impl Iterator<Item = Id> {
        let (mut operands, mut count) = ([0; 3], 0);
        self.map_operands(|operand| {
            operands[count] = operand;
            count += 1;
            operand
        });
        operands.into_iter().take(count)
    }

    fn map_operands(self, mut map: impl FnMut(Id) -> Id) -> Self {
        match self {
            Self::Variable(_) | Self::Constant(_) => self,
            Self::Not(operand) => Self::Not(map(operand)),
            Self::Resize(operand) => Self::Resize(map(operand)),
            Self::SignExtend(operand) => Self::SignExtend(map(operand)),
            Self::Binary(binary, left, right) => Self::Binary(binary, map(left), map(right)),
            Self::Select(condition, then, otherwise) => Self::Select(map(condition), map(then), map(otherwise)),
        }
    }
}

/// A formula as a list of nodes, with the root last. It contains no names from the program, so equal obligations give
/// equal queries.
pub type Query = Vec<Node>;

/// The terms of one obligation.
pub struct Terms {
    nodes: RefCell<Vec<Node>>,
    numbers: RefCell<FxHashMap<Key, Id>>,
    /// False and true, once they are made. Most calls of [`Self::make`] would be for these.
    truths: [OnceCell<Id>; 2],
    /// The signed range of each node, if terms are rewritten as they are built.
    ranges: Option<RefCell<Vec<range::Range>>>,
}

/// A bit-vector.
#[derive(Clone, Copy)]
pub struct Term<'t> {
    pub(crate) terms: &'t Terms,
    pub(crate) id: Id,
}

/// A truth value.
#[derive(Clone, Copy, PartialEq)]
pub struct Truth<'t>(pub(crate) Term<'t>);

/// Two terms of one table are equal if they are the same node.
impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Default for Terms {
    fn default() -> Self {
        let numbers = FxHashMap::with_capacity_and_hasher(USUAL_NODES, FxBuildHasher).into();
        Self { nodes: Vec::with_capacity(USUAL_NODES).into(), numbers, truths: Default::default(), ranges: None }
    }
}

impl Terms {
    /// Terms that are also rewritten into simpler ones as they are built. That pays for long computations.
    pub fn rewriting() -> Self {
        Self { ranges: Some(RefCell::default()), ..Self::default() }
    }

    /// The formula of a query, built in this table.
    pub(crate) fn build(&self, query: &Query) -> Truth<'_> {
        let mut terms: Vec<Term<'_>> = Vec::with_capacity(query.len());
        for &Node { shape, width } in query {
            terms.push(match shape.map_operands(|operand| terms[operand as usize].id) {
                Shape::Variable(_) => self.variable(width),
                shape => self.folded(shape, width),
            });
        }
        Truth(terms[query.len() - 1])
    }

    /// The term of this shape, or a simpler one.
    fn folded(&self, shape: Shape, width: u32) -> Term<'_> {
        let at = |id| Term { terms: self, id };
        match shape {
            Shape::Variable(_) | Shape::Constant(_) => self.make(shape, width),
            Shape::Not(operand) => Truth(at(operand)).not().0,
            Shape::Select(condition, then, otherwise) => Term::select(&Truth(at(condition)), &at(then), &at(otherwise)),
            Shape::Resize(operand) => at(operand).resize(width),
            Shape::SignExtend(operand) => at(operand).sign_extend(width),
            Shape::Binary(binary, left, right) => at(left).apply(binary, at(right)),
        }
    }

    /// How many nodes have been made.
    pub fn size(&self) -> usize {
        self.nodes.borrow().len()
    }

    /// The bit-vector with these bits.
    pub fn constant(&self, width: u32, pattern: u128) -> Term<'_> {
        self.make(Shape::Constant(pattern), width)
    }

    /// A new unknown bit-vector.
    pub fn variable(&self, width: u32) -> Term<'_> {
        let unused = self.nodes.borrow().len() as u32;
        self.make(Shape::Variable(unused), width)
    }

    /// True or false.
    pub fn truth(&self, value: bool) -> Truth<'_> {
        let id = *self.truths[usize::from(value)].get_or_init(|| self.constant(TRUTH, value.into()).id);
        Truth(Term { terms: self, id })
    }

    /// A new unknown truth value.
    pub fn unknown_truth(&self) -> Truth<'_> {
        Truth(self.variable(TRUTH))
    }

    /// Whether all of some truths hold.
    pub fn all<'t>(&'t self, truths: impl IntoIterator<Item = Truth<'t>>) -> Truth<'t> {
        truths.into_iter().fold(self.truth(true), |all, next| all.and(&next))
    }

    /// Whether any of some truths holds.
    pub fn any<'t>(&'t self, truths: impl IntoIterator<Item = Truth<'t>>) -> Truth<'t> {
        self.all(truths.into_iter().map(|truth| truth.not())).not()
    }

    /// A formula, in the form that a solver takes.
    pub fn query(&self, formula: Truth<'_>) -> Query {
        self.query_with(formula, &[]).0
    }

    /// The query for a formula, and the index in it of each of `wanted` that occurs there.
    pub fn query_with(&self, formula: Truth<'_>, wanted: &[Term<'_>]) -> (Query, Vec<Option<Id>>) {
        self.extract(&[formula.0], wanted)
    }

    /// The nodes that `roots` depend on, and the index among them of each of `wanted`.
    pub(crate) fn extract(&self, roots: &[Term<'_>], wanted: &[Term<'_>]) -> (Query, Vec<Option<Id>>) {
        let is_needed = self.needed_by(roots);
        let nodes = &self.nodes.borrow()[..is_needed.len()];
        let (mut query, mut numbers) = (Query::with_capacity(nodes.len()), vec![0; nodes.len()]);
        for (id, node) in nodes.iter().enumerate().filter(|&(id, _)| is_needed[id]) {
            numbers[id] = query.len() as Id;
            let shape = match node.shape {
                Shape::Variable(_) => Shape::Variable(numbers[id]),
                shape => shape.map_operands(|operand| numbers[operand as usize]),
            };
            query.push(Node { shape, ..*node });
        }
        let place = |term: &Term<'_>| is_needed.get(term.id as usize)?.then(|| numbers[term.id as usize]);
        (query, wanted.iter().map(place).collect())
    }

    /// For each node up to the last of some terms, whether they need it.
    fn needed_by(&self, roots: &[Term<'_>]) -> Vec<bool> {
        let mut is_needed = vec![false; roots.iter().map(|root| root.id as usize + 1).max().unwrap_or(0)];
        roots.iter().for_each(|root| is_needed[root.id as usize] = true);
        for (id, node) in self.nodes.borrow()[..is_needed.len()].iter().enumerate().rev() {
            if is_needed[id] {
                node.shape.operands().for_each(|operand| is_needed[operand as usize] = true);
            }
        }
        is_needed
    }

    fn make(&self, shape: Shape, width: u32) -> Term<'_> {
        match &self.ranges {
            Some(ranges) => self.make_rewritten(Node { shape, width }, ranges),
            None => self.intern(shape, width),
        }
    }

    #[inline]
    fn intern(&self, shape: Shape, width: u32) -> Term<'_> {
        let (node, mut nodes) = (Node { shape, width }, self.nodes.borrow_mut());
        let id = *self.numbers.borrow_mut().entry(node.into()).or_insert(nodes.len() as Id);
        if id as usize == nodes.len() {
            nodes.push(node);
        }
        Term { terms: self, id }
    }
}

impl<'t> Term<'t> {
    pub(crate) fn node(self) -> Node {
        self.terms.nodes.borrow()[self.id as usize]
    }

    pub(crate) fn at(self, id: Id) -> Self {
        Self { id, ..self }
    }

    /// The table that it belongs to.
    pub fn terms(self) -> &'t Terms {
        self.terms
    }

    /// It and all terms that it is made of, operands first.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        (0..).zip(self.terms.needed_by(&[self])).filter(|&(_, is_needed)| is_needed).map(move |(id, _)| self.at(id))
    }

    /// A test for whether a term is among its [parts](Self::parts), which takes constant time.
    pub fn part_test(self) -> impl Fn(&Self) -> bool {
        let is_needed = self.terms.needed_by(&[self]);
        move |part| is_needed.get(part.id as usize) == Some(&true)
    }

    /// The variables in it.
    pub fn variables(self) -> Vec<Self> {
        self.parts().filter(|part| matches!(part.node().shape, Shape::Variable(_))).collect()
    }

    /// The same with other terms in place of some of its own.
    pub fn substituted(self, pairs: &[(Self, Self)]) -> Self {
        self.rebuilt(|part, _| pairs.iter().find(|(old, _)| *old == part).map(|&(_, new)| new))
    }

    /// The term built anew from its leaves. `replace` sees each node with its new operands, and may give another term.
    pub(crate) fn rebuilt(self, mut replace: impl FnMut(Self, Shape) -> Option<Self>) -> Self {
        let mut new = vec![0; self.id as usize + 1];
        for part in self.parts() {
            let shape = part.node().shape.map_operands(|operand| new[operand as usize]);
            new[part.id as usize] = replace(part, shape).unwrap_or_else(|| part.with_shape(shape)).id;
        }
        self.at(new[self.id as usize])
    }

    /// The term of this one's width that has another shape, folded.
    pub(crate) fn with_shape(self, shape: Shape) -> Self {
        if shape == self.node().shape { self } else { self.terms.folded(shape, self.width()) }
    }

    pub(crate) fn apply(self, binary: Binary, other: Self) -> Self {
        match binary {
            Binary::And if self.width() == TRUTH => Truth(self).and(&Truth(other)).0,
            Binary::Equal => self.equals(&other).0,
            Binary::UnsignedLess => self.unsigned_less(&other).0,
            Binary::SignedLess => self.signed_less(&other).0,
            Binary::Add => self.add(&other),
            Binary::Sub => self.sub(&other),
            Binary::Mul => self.mul(&other),
            Binary::UDiv => self.udiv(&other),
            Binary::URem => self.urem(&other),
            Binary::Shl => self.shl(&other),
            Binary::LShr => self.lshr(&other),
            Binary::AShr => self.ashr(&other),
            Binary::And => self.and(&other),
            Binary::Or => self.or(&other),
            Binary::Xor => self.xor(&other),
        }
    }

    /// Whether two bit-vectors are equal, or two truth values are.
    pub fn is_same_as(self, other: Self) -> Truth<'t> {
        if self.width() == TRUTH { Truth(self).xor(&Truth(other)).not() } else { self.equals(&other) }
    }

    /// At any width: its low bits, or padded with zeros.
    pub fn resize(self, width: u32) -> Self {
        thimble_word::resized(&self, width)
    }

    /// Its bits, if it is a constant.
    pub fn pattern(self) -> Option<u128> {
        if let Shape::Constant(pattern) = self.node().shape { Some(pattern) } else { None }
    }

    fn known(self) -> Option<MachineWord> {
        self.pattern().map(|pattern| MachineWord::new(self.width(), pattern))
    }

    fn arithmetic(self, binary: Binary, other: Self, fold: impl Fn(&MachineWord, &MachineWord) -> MachineWord) -> Self {
        match self.known().zip(other.known()) {
            Some((left, right)) => self.constant(self.width(), fold(&left, &right).pattern()),
            None => self.terms.make(Shape::Binary(binary, self.id, other.id), self.width()),
        }
    }

    fn comparison(self, binary: Binary, other: Self, fold: impl Fn(&MachineWord, &MachineWord) -> bool) -> Truth<'t> {
        match self.known().zip(other.known()) {
            Some((left, right)) => self.truth(fold(&left, &right)),
            None if self.id == other.id => self.truth(binary == Binary::Equal),
            None => Truth(self.terms.make(Shape::Binary(binary, self.id, other.id), TRUTH)),
        }
    }

    fn resized(self, shape: Shape, width: u32, fold: impl Fn(&MachineWord, u32) -> MachineWord) -> Self {
        self.known()
            .map_or_else(|| self.terms.make(shape, width), |word| self.constant(width, fold(&word, width).pattern()))
    }
}

impl<'t> Truth<'t> {
    /// The same node, as a term of no width.
    pub fn term(self) -> Term<'t> {
        self.0
    }

    /// Its value, if it is a constant.
    pub fn known(self) -> Option<bool> {
        self.0.pattern().map(|pattern| pattern == 1)
    }

    /// Whether `other` holds wherever this does.
    pub fn implies(self, other: Self) -> Self {
        self.not().or(&other)
    }

    /// `then` where this holds, and `otherwise` elsewhere.
    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        match (then.known(), otherwise.known()) {
            _ if then == otherwise => then,
            (Some(true), _) => self.or(&otherwise),
            (_, Some(true)) => self.implies(then),
            _ => self.and(&then).or(&self.not().and(&otherwise)),
        }
    }

    /// The truths that it joins with `and`, each once.
    pub fn conjuncts(self) -> Vec<Self> {
        let (mut conjuncts, mut pending, mut seen) = (Vec::new(), vec![self.0], FxHashSet::default());
        while let Some(next) = pending.pop() {
            match next.node().shape {
                _ if !seen.insert(next.id) => {}
                Shape::Binary(Binary::And, left, right) => pending.extend([next.at(right), next.at(left)]),
                _ => conjuncts.push(Truth(next)),
            }
        }
        conjuncts
    }

    /// The same with other terms in place of some of its own.
    pub fn substituted(self, pairs: &[(Term<'t>, Term<'t>)]) -> Self {
        Truth(self.0.substituted(pairs))
    }
}

impl Bit for Truth<'_> {
    fn and(&self, other: &Self) -> Self {
        let (left, right) = (self.0, other.0);
        let opposes = |one: Term<'_>, other: Term<'_>| one.node().shape == Shape::Not(other.id);
        match (left.pattern(), right.pattern()) {
            (Some(0), _) | (_, Some(1)) => *self,
            (Some(_), _) | (_, Some(_)) => *other,
            _ if left.id == right.id => *self,
            _ if opposes(left, right) || opposes(right, left) => left.truth(false),
            _ => Truth(left.terms.make(Shape::Binary(Binary::And, left.id, right.id), TRUTH)),
        }
    }

    fn or(&self, other: &Self) -> Self {
        self.not().and(&other.not()).not()
    }

    fn not(&self) -> Self {
        match self.0.node().shape {
            Shape::Constant(value) => self.0.truth(value == 0),
            Shape::Not(operand) => Truth(self.0.at(operand)),
            _ => Truth(self.0.terms.make(Shape::Not(self.0.id), TRUTH)),
        }
    }
}

impl<'t> Word for Term<'t> {
    type Bit = Truth<'t>;

    fn width(&self) -> u32 {
        self.node().width
    }

    fn constant(&self, width: u32, pattern: u128) -> Self {
        self.terms.constant(width, pattern)
    }

    fn truth(&self, value: bool) -> Truth<'t> {
        self.terms.truth(value)
    }

    fn select(condition: &Truth<'t>, then: &Self, otherwise: &Self) -> Self {
        match condition.0.pattern() {
            Some(0) => *otherwise,
            Some(_) => *then,
            None => then.terms.make(Shape::Select(condition.0.id, then.id, otherwise.id), then.width()),
        }
    }

    fn equals(&self, other: &Self) -> Truth<'t> {
        // An `icmp` is encoded as a select between two constants, and is usually compared with a constant again.
        if let (Shape::Select(condition, then, otherwise), Some(wanted)) = (self.node().shape, other.pattern())
            && let (Some(then), Some(otherwise)) = (self.at(then).pattern(), self.at(otherwise).pattern())
        {
            let condition = Truth(self.at(condition));
            return condition
                .and(&self.truth(then == wanted))
                .or(&condition.not().and(&self.truth(otherwise == wanted)));
        }
        self.comparison(Binary::Equal, *other, Word::equals)
    }

    fn unsigned_less(&self, other: &Self) -> Truth<'t> {
        self.comparison(Binary::UnsignedLess, *other, Word::unsigned_less)
    }

    fn signed_less(&self, other: &Self) -> Truth<'t> {
        self.comparison(Binary::SignedLess, *other, Word::signed_less)
    }

    fn add(&self, other: &Self) -> Self {
        self.arithmetic(Binary::Add, *other, Word::add)
    }

    fn sub(&self, other: &Self) -> Self {
        self.arithmetic(Binary::Sub, *other, Word::sub)
    }

    fn mul(&self, other: &Self) -> Self {
        self.arithmetic(Binary::Mul, *other, Word::mul)
    }

    fn udiv(&self, other: &Self) -> Self {
        if self.id == other.id {
            return Self::select(&self.is_zero(), &self.all_ones(), &self.one());
        }
        self.arithmetic(Binary::UDiv, *other, Word::udiv)
    }

    fn urem(&self, other: &Self) -> Self {
        if self.id == other.id { self.zero() } else { self.arithmetic(Binary::URem, *other, Word::urem) }
    }

    fn shl(&self, other: &Self) -> Self {
        self.arithmetic(Binary::Shl, *other, Word::shl)
    }

    fn lshr(&self, other: &Self) -> Self {
        self.arithmetic(Binary::LShr, *other, Word::lshr)
    }

    fn ashr(&self, other: &Self) -> Self {
        self.arithmetic(Binary::AShr, *other, Word::ashr)
    }

    fn and(&self, other: &Self) -> Self {
        self.arithmetic(Binary::And, *other, Word::and)
    }

    fn or(&self, other: &Self) -> Self {
        self.arithmetic(Binary::Or, *other, Word::or)
    }

    fn xor(&self, other: &Self) -> Self {
        self.arithmetic(Binary::Xor, *other, Word::xor)
    }

    fn truncate(&self, width: u32) -> Self {
        self.resized(Shape::Resize(self.id), width, Word::truncate)
    }

    fn zero_extend(&self, width: u32) -> Self {
        self.resized(Shape::Resize(self.id), width, Word::zero_extend)
    }

    fn sign_extend(&self, width: u32) -> Self {
        self.resized(Shape::SignExtend(self.id), width, Word::sign_extend)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn different_nodes_have_different_keys() {
        let (ids, mut shapes) = ([0, 1, 2, Id::MAX], Vec::new());
        for a in ids {
            shapes.extend([Shape::Variable(a), Shape::Not(a), Shape::Resize(a), Shape::SignExtend(a)]);
            shapes.extend([Shape::Constant(a.into()), Shape::Constant(!u128::from(a))]);
            for b in ids {
                shapes.extend(ids.map(|c| Shape::Select(a, b, c)));
                shapes.extend([Binary::Equal, Binary::UnsignedLess, Binary::Xor].map(|it| Shape::Binary(it, a, b)));
            }
        }
        let nodes = shapes.iter().flat_map(|&shape| [TRUTH, 1, 128].map(|width| Node { shape, width }));
        assert_eq!(nodes.map(Key::from).collect::<FxHashSet<_>>().len(), 3 * shapes.len());
    }
}
