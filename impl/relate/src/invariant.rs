//! What has held on every arrival at a cut point. It only ever weakens, and each arrival has shown all that is left.

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::{Effort, Path, Place, Side, Statement, Symbol};
use thimble_ir::{Constant, Function, Op, Point, Type, Value};
use thimble_range::Range;

use crate::ranges::Ranges;
use crate::survey::Survey;

/// How often a range may grow before it becomes the ranger's for every path.
const MAX_GROWTH: u8 = 3;
/// How many pairs of values with different symbols are put to the referee on a first arrival.
const MAX_GUESSES: usize = 600;

/// A path that has come to a cut point.
pub(crate) struct Arrival<'a, W> {
    pub path: W,
    pub ranges: Option<Ranges<'a>>,
    /// The constants that the original's phis may hold.
    pub constants: Vec<Value>,
}

#[derive(Clone, Copy)]
struct Partner {
    value: Value,
    /// Whether it has always had the same symbol.
    is_exact: bool,
}

#[derive(Default)]
pub(crate) struct Invariant {
    /// The original's values, grouped by being the same. The first of each group names it.
    groups: Vec<Vec<Value>>,
    /// Each value of the result, with those of the original that it refines.
    partners: Vec<(Value, Vec<Partner>)>,
    /// Pairs of partners of one value, of which the first refines the second.
    refinements: Vec<(Value, Value)>,
    /// Each with how often it has grown.
    ranges: Vec<(Value, Range, u8)>,
}

impl Invariant {
    /// All that is found to hold on a first arrival.
    pub fn new<W: Path>(surveys: &[Survey<'_>; 2], place: Place, arrival: &Arrival<'_, W>) -> Self {
        let (before, path) = (&surveys[0], &arrival.path);
        let mut olds = [&before.relevant(place[0])[..], &arrival.constants, before.function.parameters()].concat();
        // The name of a group should tell most: a constant, or else a value with a definition.
        let rank = |&value: &Value| match before.function[value].op {
            Op::Constant(_) => 0,
            Op::Parameter(_) => 1,
            Op::Phi => 3,
            _ => 2,
        };
        olds.sort_unstable_by_key(|value| (rank(value), before.dominators.rank(before.block_of(*value)), *value));
        olds.dedup();
        let mut invariant = Self { groups: split(before.function, path, &olds), ..Self::default() };
        invariant.guess_partners(surveys, path, surveys[1].relevant(place[1]));
        invariant.find_refinements(path, |_, _| true);
        if let Some(ranges) = &arrival.ranges {
            let point = before.positions.before(place[0]);
            let has_range = |&value: &Value| before.function[value].ty.width().is_some() && rank(&value) > 0;
            let shown = |old: Value| {
                let range = ranges.at(path, old, point);
                // The referee knows more of null than the ranger does.
                let non_null = matches!(before.function[old].ty, Type::Pointer(_)).then(|| range.without(&[0]));
                let mut guesses = non_null.into_iter().chain([range]).filter(|range| !range.is_full());
                Some((old, guesses.find(|range| path.shows(&within(old, range), Effort::Quick))?, 0))
            };
            invariant.ranges = olds.into_iter().filter(has_range).filter_map(shown).collect();
        }
        invariant
    }

    /// Values with one symbol are partners. One without such a partner, or a constant, may refine or be refined by any.
    fn guess_partners(&mut self, surveys: &[Survey<'_>; 2], path: &impl Path, mut news: Vec<Value>) {
        let [before, after] = surveys.each_ref().map(|survey| survey.function);
        news.retain(|&new| after.block_of(new).is_some());
        let parameters = after.parameters().iter();
        let taken: FxHashSet<_> = news.iter().chain(parameters).map(|&new| path.symbol(Side::After, new)).collect();
        let symbols: Vec<_> = self.groups.iter().map(|group| path.symbol(Side::Before, group[0])).collect();
        let given: FxHashSet<_> = symbols.iter().copied().collect();
        let mut guesses = 0;
        for new in news {
            let symbol = path.symbol(Side::After, new);
            let mut partners = Vec::new();
            for (group, &other) in self.groups.iter().zip(&symbols) {
                let is_special = |symbol: Symbol, others: &FxHashSet<Symbol>| {
                    !others.contains(&symbol) || path.pattern(symbol).is_some()
                };
                let is_worth_asking = before[group[0]].ty.width() == after[new].ty.width()
                    && (is_special(symbol, &given) || is_special(other, &taken) || is_undefined(before, group[0]))
                    && path.pattern(symbol).and(path.pattern(other)).is_none()
                    && may_be_alike(surveys, group, new)
                    && guesses < MAX_GUESSES;
                guesses += usize::from(is_worth_asking);
                if (symbol == other || is_worth_asking) && path.shows(&Statement::Stands(new, group[0]), Effort::Glance)
                {
                    partners.extend(group.iter().map(|&value| Partner { value, is_exact: symbol == other }));
                }
            }
            self.partners.push((new, partners));
        }
    }

    /// Lists the refinements that hold among the partners of one value, of those that `held` before.
    fn find_refinements(&mut self, path: &impl Path, held: impl Fn(Value, Value) -> bool) {
        let (names, mut pairs) = (self.names(), Vec::new());
        for (_, partners) in &self.partners {
            // The value will stand for an exact partner if it has one, so only those need refine the others.
            let has_exact = partners.iter().any(|partner| partner.is_exact);
            let sources = partners.iter().filter(|partner| partner.is_exact == has_exact);
            let all = sources.flat_map(|better| partners.iter().map(|worse| (better.value, worse.value)));
            pairs.extend(all.filter(|(better, worse)| names[better] != names[worse]).take(MAX_GUESSES));
        }
        pairs.sort_unstable();
        pairs.dedup();
        pairs.retain(|&(better, worse)| {
            held(better, worse) && path.shows(&Statement::Refines(better, worse), Effort::Quick)
        });
        self.refinements = pairs;
    }

    /// Keeps what holds on another arrival too, and tells whether anything was lost.
    pub fn weaken<W: Path>(&mut self, function: &Function, point: Point, arrival: &Arrival<'_, W>) -> bool {
        let (path, statements, names) = (&arrival.path, self.statements(), self.names());
        self.groups = self.groups.iter().flat_map(|group| split(function, path, group)).collect();
        for (new, partners) in &mut self.partners {
            partners.retain_mut(|partner| {
                partner.is_exact &= path.symbol(Side::After, *new) == path.symbol(Side::Before, partner.value);
                partner.is_exact || path.shows(&Statement::Stands(*new, partner.value), Effort::Quick)
            });
        }
        let earlier = std::mem::take(&mut self.refinements);
        self.find_refinements(path, |better, worse| {
            names[&better] == names[&worse] || earlier.binary_search(&(better, worse)).is_ok()
        });
        if let Some(ranges) = &arrival.ranges {
            self.ranges.retain_mut(|(old, range, growth)| {
                if path.shows(&within(*old, range), Effort::Quick) {
                    return true;
                }
                *growth += 1;
                let now =
                    if *growth < MAX_GROWTH { ranges.at(path, *old, point) } else { ranges.in_general(*old, point) };
                *range = Range::from_intervals(range.width(), range.intervals().chain(now.intervals()));
                *growth <= MAX_GROWTH && !range.is_full() && path.shows(&within(*old, range), Effort::Quick)
            });
        }
        self.statements() != statements
    }

    /// The name of each value's group.
    fn names(&self) -> FxHashMap<Value, Value> {
        self.groups.iter().flat_map(|group| group.iter().map(|&value| (value, group[0]))).collect()
    }

    pub fn statements(&self) -> Vec<Statement> {
        let names = self.names();
        let mut refinements: Vec<_> =
            self.refinements.iter().map(|(better, worse)| (names[better], names[worse])).collect();
        refinements.sort_unstable();
        refinements.dedup();
        // A value can stand for one other, so it is the one that refines most of the rest.
        let merit = |partner: &&Partner| {
            (partner.is_exact, refinements.iter().filter(|&&(better, _)| better == names[&partner.value]).count())
        };
        let stands = |(new, partners): &(Value, Vec<Partner>)| {
            Some(Statement::Stands(*new, names[&partners.iter().max_by_key(merit)?.value]))
        };
        let same =
            self.groups.iter().flat_map(|group| group[1..].iter().map(|&value| Statement::Same(value, group[0])));
        let ranges =
            self.ranges.iter().filter(|(old, ..)| names[old] == *old).map(|(old, range, _)| within(*old, range));
        let refines = refinements.iter().map(|&(better, worse)| Statement::Refines(better, worse));
        same.chain(self.partners.iter().filter_map(stands)).chain(refines).chain(ranges).collect()
    }

    pub fn ranges(&self) -> impl Iterator<Item = (Value, &Range)> {
        self.ranges.iter().map(|(value, range, _)| (*value, range))
    }

    /// The constants that some value is the same as.
    pub fn constants(&self, function: &Function) -> Vec<Value> {
        let names = self.groups.iter().filter(|group| group.len() > 1).map(|group| group[0]);
        names.filter(|&name| function.as_constant(name).is_some()).collect()
    }
}

/// Groups values by their types and symbols, keeping their order. A constant names its group, so no two share one.
fn split(function: &Function, path: &impl Path, values: &[Value]) -> Vec<Vec<Value>> {
    let (mut groups, mut numbers) = (Vec::<Vec<Value>>::new(), FxHashMap::default());
    for &value in values {
        let number = *numbers.entry((function[value].ty, path.symbol(Side::Before, value))).or_insert(groups.len());
        match groups.get_mut(number).filter(|_| function.as_constant(value).is_none()) {
            Some(group) => group.push(value),
            None => groups.push(vec![value]),
        }
    }
    groups
}

/// Whether a value of the result may be one of these, going by how each is made. A phi may be anything.
fn may_be_alike([before, after]: &[Survey<'_>; 2], olds: &[Value], new: Value) -> bool {
    let is_alike = |&old: &Value| match (&before.function[old].op, &after.function[new].op) {
        (Op::Phi, _) | (_, Op::Phi) | (Op::Integer(_), Op::Integer(_)) => true,
        _ => before.is_computed(old) && after.is_computed(new),
    };
    olds.iter().any(is_alike)
}

fn is_undefined(function: &Function, value: Value) -> bool {
    matches!(function.as_constant(value), Some(Constant::Undef | Constant::Poison))
}

fn within(value: Value, range: &Range) -> Statement {
    Statement::Within(value, range.intervals().collect())
}
