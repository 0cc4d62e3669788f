//! The invariant of a cut point: the statements that have held on every arrival so far. It only ever weakens, so
//! whatever remains has been shown on each arrival.

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::{Effort, Expr, Name, ObstacleKind, Path, Place, Side, Statement, Symbol};
use thimble_ir::{Block, Type, Value};
use thimble_range::Range;
use thimble_word::mask;

use crate::candidates::{Arrival, Candidate, Kind, candidates};
use crate::counters::ClosedForm;
use crate::search::Scene;

/// How often a range may grow before it is widened to the ranger's range, which holds on every path.
const MAX_GROWTH: u8 = 3;
/// How many pairs of values with different symbols the referee is asked about on a first arrival.
const MAX_GUESSES: usize = 200;
/// How many partners of one value are tried as refining the others.
const MAX_SOURCES: usize = 24;

#[derive(Clone, Copy)]
struct Partner {
    /// The number of a candidate.
    number: usize,
    /// Whether it has had the same symbol as the result's value on every arrival.
    is_exact: bool,
}

#[derive(Default)]
pub(crate) struct Invariant {
    candidates: Vec<Candidate>,
    /// The candidates' numbers, partitioned into classes of equal values. The first member represents its class.
    groups: Vec<Vec<usize>>,
    /// Each value of the result, with the candidates that it refines.
    partners: Vec<(Value, Vec<Partner>)>,
    /// Pairs of partners of one value, of which the first refines the second.
    refinements: Vec<(usize, usize)>,
    /// Pairs of candidates that used to be equal, of which the first still refines the second. The result has only the
    /// first.
    replacements: Vec<(usize, usize)>,
    /// The range of a candidate, with the number of times that it has grown.
    ranges: Vec<(usize, Range, u8)>,
    /// How counters compare with their bounds, and which values are well defined. The first statement of each list
    /// holds, and implies the others.
    facts: Vec<Vec<Statement>>,
    /// The closed forms of induction variables, which take the solver to prove.
    closed_forms: Vec<Statement>,
    /// The accesses that the original has made.
    accessible: Vec<Value>,
    /// The stores and allocas at which the memories may differ.
    differing: Vec<Value>,
    /// All of the above, as the checker takes it.
    statements: Vec<Statement>,
}

impl Invariant {
    /// The strongest invariant that is found on a first arrival.
    pub fn new<W: Path>(scene: &Scene<'_>, arrival: &Arrival<'_, W>, closes_loop: bool) -> Result<Self, ObstacleKind> {
        let (path, after) = (&arrival.path, &scene.surveys[1]);
        let mut news = after.relevant(path.place()[1]);
        if scene.strategy.is_thorough {
            news = after.sources(news);
        }
        news.retain(|&new| after.function.block_of(new).is_some());
        let mut invariant = Self { candidates: candidates(scene, arrival, &news), ..Self::default() };
        let symbols = invariant.symbols(path);
        // A computed value follows from its operands. Its partners are only a shortcut, and may be so by chance.
        let is_new_coercion = |new| after.is_coercion(new) && !symbols.contains(&Some(path.symbol(Side::After, new)));
        let needs_partner = |new: Value| {
            !after.is_computed(new) || after.chooses(new) || !scene.strategy.trusts_twins() && is_new_coercion(new)
        };
        news.retain(|&new| !scene.strategy.is_thorough || needs_partner(new));
        invariant.groups = invariant.split(&symbols, &(0..symbols.len()).collect::<Vec<_>>());
        if scene.strategy.is_thorough && closes_loop {
            invariant.keep_definitions(scene);
        }
        invariant.guess_partners(scene, path, &symbols, news);
        if scene.strategy.is_thorough {
            invariant.insist_on_partners(scene, path, &symbols);
            invariant.guess_replacements(scene, path);
        } else if closes_loop {
            invariant.expect_change(scene, path);
        }
        invariant.find_refinements(path, |_, _| true);
        let accesses = invariant.candidates.iter().filter_map(Candidate::access);
        invariant.accessible = accesses.filter(|&it| path.shows(&Statement::Accessible(it), Effort::Glance)).collect();
        invariant.guess_ranges(scene, arrival);
        invariant.allow_differences(scene, path)?;
        Ok(Self { statements: invariant.state(), ..invariant })
    }

    fn symbols(&self, path: &impl Path) -> Vec<Option<Symbol>> {
        self.candidates.iter().map(|candidate| path.evaluate(&candidate.expr)).collect()
    }

    /// Groups candidates by type and symbol, keeping their order. A constant must represent its group, so each constant
    /// starts a new one.
    fn split(&self, symbols: &[Option<Symbol>], numbers: &[usize]) -> Vec<Vec<usize>> {
        let (mut groups, mut places) = (Vec::<Vec<usize>>::new(), FxHashMap::default());
        for (number, symbol) in numbers.iter().filter_map(|&number| Some((number, symbols[number]?))) {
            let place = *places.entry((self.candidates[number].ty, symbol)).or_insert(groups.len());
            match groups.get_mut(place).filter(|_| self.candidates[number].kind != Kind::Constant) {
                Some(group) => group.push(number),
                None => groups.push(vec![number]),
            }
        }
        groups
    }

    /// Separates the computed values from the constants that they equal. Such an equation would take the place of a
    /// definition, by which alone the result's computed values are related to them.
    fn keep_definitions(&mut self, scene: &Scene<'_>) {
        let is_computed = |number: &mut usize| self.candidates[*number].is_computed(&scene.surveys[0]);
        let constants = self.groups.iter_mut().filter(|group| self.candidates[group[0]].kind == Kind::Constant);
        let parted: Vec<_> = constants.flat_map(|group| group.extract_if(.., is_computed)).collect();
        self.groups.extend(parted.into_iter().map(|number| vec![number]));
    }

    /// Finds the *partners* of each value of the result: the candidates that it refines. Those with the same symbol are
    /// always tried. Other pairs are tried if either side has no such match, or is a constant.
    fn guess_partners(&mut self, scene: &Scene<'_>, path: &impl Path, symbols: &[Option<Symbol>], news: Vec<Value>) {
        let after = scene.surveys[1].function;
        let taken: FxHashSet<_> =
            news.iter().chain(after.parameters()).map(|&new| path.symbol(Side::After, new)).collect();
        let given: FxHashSet<_> = symbols.iter().flatten().copied().collect();
        let mut guesses = 0;
        for new in news {
            let (symbol, mut partners) = (path.symbol(Side::After, new), Vec::new());
            // The definition of a `freeze` says more than the fact that it refines its operand.
            let is_frozen = scene.surveys[1].is_freeze(new);
            let is_computed = scene.surveys[1].is_computed(new) && !scene.surveys[1].is_coercion(new);
            let is_open = scene.strategy.is_thorough && !is_computed;
            for (group, other) in self.groups.iter().filter_map(|group| Some((group, symbols[group[0]]?))) {
                let (name, is_exact) = (&self.candidates[group[0]], symbol == other);
                let is_special = |symbol: Symbol, others: &FxHashSet<Symbol>| {
                    !others.contains(&symbol) || path.pattern(symbol).is_some() && !scene.strategy.is_hasty()
                };
                let is_worth_asking = !is_exact
                    && name.ty.width() == after[new].ty.width()
                    && (is_special(symbol, &given) || is_special(other, &taken) || name.is_undefined || is_open)
                    && path.pattern(symbol).and(path.pattern(other)).is_none()
                    && group.iter().any(|&number| self.candidates[number].may_be_like(scene, new))
                    && !is_frozen
                    && !(scene.strategy.is_hasty() && given.contains(&symbol) && path.pattern(other).is_some())
                    && if scene.strategy.is_thorough { is_open } else { guesses < MAX_GUESSES };
                guesses += usize::from(is_worth_asking);
                if (is_exact || is_worth_asking)
                    && path.shows(&Statement::Stands(new, name.expr.clone()), scene.strategy.guessing())
                {
                    partners.extend(group.iter().map(|&number| Partner { number, is_exact }));
                }
            }
            self.partners.push((new, partners));
        }
    }

    /// Asks the solver about the phis of both functions that are still without a partner.
    fn insist_on_partners(&mut self, scene: &Scene<'_>, path: &impl Path, symbols: &[Option<Symbol>]) {
        let lone = self.lone_phis();
        for (new, partners) in self.partners.iter_mut().filter(|it| scene.surveys[1].function[it.0].is_phi()) {
            let is_new =
                |number: &&usize| symbols[**number].is_some() && partners.iter().all(|it| it.number != **number);
            let stands = |&&number: &&usize| {
                path.shows(&Statement::Stands(*new, self.candidates[number].expr.clone()), Effort::Thorough)
            };
            let found: Vec<_> = lone.iter().filter(is_new).filter(stands).collect();
            partners.extend(found.into_iter().map(|&number| Partner { number, is_exact: false }));
        }
    }

    /// The phis of the original that no value of the result is known to refine.
    fn lone_phis(&self) -> Vec<usize> {
        let has_partner = |number: usize| self.partners.iter().flat_map(|it| &it.1).any(|it| it.number == number);
        (0..self.candidates.len()).filter(|&it| self.candidates[it].kind == Kind::Phi && !has_partner(it)).collect()
    }

    /// Finds the candidates that the result may use in place of a phi that it lacks or of a later computation on one,
    /// because they refine it.
    fn guess_replacements(&mut self, scene: &Scene<'_>, path: &impl Path) {
        let (names, relevant) = (self.names(), scene.surveys[0].relevant(path.place()[0]));
        let is_replaceable = |&number: &usize| {
            let candidate = &self.candidates[number];
            let is_live_phi =
                candidate.kind == Kind::Phi && candidate.variable().is_some_and(|it| relevant.contains(&it));
            let has_twin = self.partners.iter().flat_map(|it| &it.1).any(|it| it.number == number && it.is_exact);
            !has_twin && (is_live_phi || candidate.kind == Kind::Anticipated && scene.strategy.anticipates)
        };
        for worse in (0..names.len()).filter(is_replaceable).collect::<Vec<_>>() {
            let is_later = self.candidates[worse].kind == Kind::Anticipated;
            let is_rival = |&better: &usize| {
                let candidate = &self.candidates[better];
                (names[better] != names[worse] || is_later)
                    && candidate.kind != Kind::Anticipated
                    && candidate.ty == self.candidates[worse].ty
                    && candidate.kind != Kind::Contents
            };
            let refines = |&it: &usize| path.shows(&Statement::Refines(self.expr(it), self.expr(worse)), Effort::Quick);
            let found: Vec<_> = (0..names.len()).filter(is_rival).filter(refines).collect();
            self.replacements.extend(found.into_iter().map(|better| (better, worse)));
        }
    }

    /// Separates the values that vary in a loop from the constants that they equal on its first iteration, unless the
    /// result has unrolled the loop.
    fn expect_change(&mut self, Scene { surveys, .. }: &Scene<'_>, path: &impl Path) {
        let place = path.place();
        let headers = [0, 1].map(|side| surveys[side].loops_around(place[side]).collect::<Vec<_>>());
        let ([old, ..], [new, ..], true) = (&headers[0][..], &headers[1][..], headers[0].len() <= headers[1].len())
        else {
            return;
        };
        let is_inside = |side: usize, header: Block, value: Value| {
            surveys[side].function.block_of(value).is_some_and(|block| surveys[side].loops.contains(header, block))
        };
        let is_counted = |side: usize, header: Block, value: Value| {
            let (function, is_computed) = (surveys[side].function, surveys[side].is_computed(value));
            if function.phis(header).contains(&value) {
                !is_computed
            } else {
                is_computed && is_inside(side, header, value)
            }
        };
        let varies = |candidate: &Candidate| {
            candidate.expr.names().iter().any(|name| matches!(*name, Name::Value(value) if is_counted(0, *old, value)))
        };
        let varying: Vec<_> = self.candidates.iter().map(varies).collect();
        let is_computed: Vec<_> = self.candidates.iter().map(|it| it.is_computed(&surveys[0])).collect();
        let has_lost_phis = surveys[1].function.phis(*new).len() < surveys[0].function.phis(*old).len();
        let mut is_parted = vec![false; varying.len()];
        for number in 0..self.groups.len() {
            if self.candidates[self.groups[number][0]].kind == Kind::Constant {
                let parted: Vec<_> = self.groups[number].extract_if(.., |it| varying[*it]).collect();
                parted.iter().for_each(|&it| is_parted[it] = true);
                let replaced = parted.iter().filter(|&&it| has_lost_phis && self.candidates[it].kind == Kind::Phi);
                self.replacements.extend(replaced.map(|&it| (self.groups[number][0], it)));
                // A value that is computed from a counter is not the counter, even if both start at zero.
                let (computed, phis): (Vec<_>, Vec<_>) = parted.into_iter().partition(|&it| is_computed[it]);
                self.groups.extend(computed.into_iter().map(|it| vec![it]).chain([phis]).filter(|it| !it.is_empty()));
            }
        }
        // A value from outside the loop equals a counter only by chance, so it drops that partner if it has another.
        // A computed one needs no partner at all, so a hoisted `base` drops the original's `base + i`.
        for (value, partners) in self.partners.iter_mut().filter(|it| !is_inside(1, *new, it.0)) {
            let has_steady_partner = partners.iter().any(|it| it.is_exact && !is_parted[it.number]);
            partners.retain(|it| !(has_steady_partner && is_parted[it.number]));
            let moves =
                |it: &Partner| self.candidates[it.number].variable().is_some_and(|it| surveys[0].moves_with(*old, it));
            partners.retain(|it| !(surveys[1].is_computed(*value) && moves(it)));
        }
        for (value, partners) in self.partners.iter_mut().filter(|it| is_counted(1, *new, it.0)) {
            let has = |computed: bool| {
                partners.iter().any(|it| it.is_exact && is_parted[it.number] && is_computed[it.number] == computed)
            };
            let kind = |it: &Partner| self.candidates[it.number].kind;
            let (has_phi, has_computed) = (has(false), has(true));
            if !surveys[1].is_computed(*value) {
                let is_kept = |it: &Partner| is_parted[it.number] && is_computed[it.number] != has_phi;
                partners.retain(|it| !(has_phi || has_computed) || is_kept(it) || kind(it) == Kind::Contents);
            } else if partners.iter().any(|it| it.is_exact && kind(it) == Kind::Constant) {
                // A rotated loop has already computed the value that the original has in a phi. Any other computed
                // value follows from its operands, and needs no partner.
                partners.retain(|it| is_parted[it.number] && !has_computed);
            }
        }
    }

    /// Finds the refinements that hold among the partners of each value. Only pairs that `held` before are considered.
    fn find_refinements(&mut self, path: &impl Path, held: impl Fn(usize, usize) -> bool) {
        let (names, mut pairs) = (self.names(), Vec::new());
        let are_mixed = |partners: &[Partner]| partners.iter().any(|it| names[it.number] != names[partners[0].number]);
        for (_, partners) in self.partners.iter().filter(|(_, partners)| are_mixed(partners)) {
            // The invariant will relate the value to an exact partner if it has one, so only those need to refine the
            // others.
            let has_exact = partners.iter().any(|partner| partner.is_exact);
            let sources = partners.iter().filter(|partner| partner.is_exact == has_exact).take(MAX_SOURCES);
            let targets = || {
                partners.iter().filter(|it| {
                    !matches!(self.candidates[it.number].kind, Kind::Widened | Kind::Derived | Kind::Constant)
                })
            };
            let all = sources.flat_map(|better| targets().map(|worse| (better.number, worse.number)));
            pairs.extend(all.filter(|&(better, worse)| names[better] != names[worse]).take(MAX_GUESSES));
        }
        pairs.sort_unstable();
        pairs.dedup();
        let mut answers = FxHashMap::default();
        pairs.retain(|&(better, worse)| {
            let ask = || path.shows(&Statement::Refines(self.expr(better), self.expr(worse)), Effort::Quick);
            held(better, worse) && *answers.entry((names[better], names[worse])).or_insert_with(ask)
        });
        self.refinements = pairs;
    }

    fn guess_ranges<W: Path>(&mut self, scene: &Scene<'_>, Arrival { path, ranges, .. }: &Arrival<'_, W>) {
        let point = scene.surveys[0].positions.before(path.place()[0]);
        let shown = |(number, candidate): (usize, &Candidate)| {
            let old = candidate.variable().filter(|&old| candidate.ty.width().is_some() && ranges.focus.has(old))?;
            let range = if is_counter(scene, old, path.place()) {
                ranges.in_general(old, point)
            } else {
                ranges.at(path, old, point)
            };
            // The referee can show that a pointer is non-null in more cases than the ranger.
            let non_null = matches!(candidate.ty, Type::Pointer(_)).then(|| range.without(&[0]));
            let mut guesses = non_null.into_iter().chain([range]).filter(|range| !range.is_full());
            Some((number, guesses.find(|range| path.shows(&within(old.into(), range), Effort::Quick))?, 0))
        };
        self.ranges = self.candidates.iter().enumerate().filter_map(shown).collect();
        let is_open = |it: &&Candidate| {
            !it.is_computed(&scene.surveys[0]) && it.variable().is_some_and(|old| ranges.focus.has(old))
        };
        let defined = self.candidates.iter().filter(is_open).map(|it| vec![Statement::Defined(it.expr.clone())]);
        // These often hold only if inputs are defined, which the whole proof would then have to assume.
        let defined = defined.filter(|_| !scene.strategy.is_hasty());
        let bits = self.candidates.iter().filter(is_open).filter_map(|it| ranges.low_bits(it.variable()?, point));
        let orders = scene.counters[0].orders(path.place()[0], ranges.focus);
        let fixed_points = scene.counters[0].fixed_points(path.place()[0], ranges.focus);
        let residues = scene.counters[0].residues(path.place(), &scene.counters[1]);
        let single = bits.chain(fixed_points).chain(residues).map(|fact| vec![fact]);
        self.facts = orders.into_iter().chain(defined).chain(single).collect();
        self.closed_forms = scene.closed_forms(path.place()).into_iter().map(ClosedForm::statement).collect();
        self.weaken_facts(path);
    }

    /// Weakens the invariant so that the two memories may differ wherever they do on this arrival.
    fn allow_differences(&mut self, scene: &Scene<'_>, path: &impl Path) -> Result<(), ObstacleKind> {
        let unmatched = |differing: &[Value]| {
            path.unmatched_writes(&differing.iter().map(|&it| Statement::Differs(it)).collect::<Vec<_>>())
        };
        while let left @ [(side, writer), ..] = &unmatched(&self.differing)[..] {
            // Prefer a store that the invariant already mentions, because it says what the original's memory holds
            // there.
            let named = self.candidates.iter().filter_map(Candidate::access);
            let own = (*side == Side::Before).then(|| [Some(*writer), scene.accesses.alloca_under(*writer)]);
            let mut regions = named.chain(own.into_iter().flatten().flatten());
            let helps = |&region: &Value| unmatched(&[&self.differing[..], &[region]].concat()).len() < left.len();
            self.differing.push(regions.find(helps).ok_or(ObstacleKind::Memory(*side, *writer))?);
        }
        Ok(())
    }

    /// Keeps what holds on another arrival too, and tells whether anything was lost.
    pub fn weaken<W: Path>(&mut self, scene: &Scene<'_>, arrival: &Arrival<'_, W>) -> Result<bool, ObstacleKind> {
        let (path, names) = (&arrival.path, self.names());
        let symbols = self.symbols(path);
        for group in std::mem::take(&mut self.groups) {
            match group[..] {
                [only] if symbols[only].is_some() => self.groups.push(group),
                _ => self.groups.extend(self.split(&symbols, &group)),
            }
        }
        self.weaken_partners(scene, path, &symbols);
        let earlier = std::mem::take(&mut self.refinements);
        self.find_refinements(path, |better, worse| {
            names[better] == names[worse] || earlier.binary_search(&(better, worse)).is_ok()
        });
        self.weaken_replacements(arrival, &names);
        self.weaken_ranges(scene, arrival);
        self.weaken_facts(path);
        self.accessible.retain(|&access| path.shows(&Statement::Accessible(access), Effort::Glance));
        let allowed = self.allow_differences(scene, path);
        let statements = self.state();
        let earlier = std::mem::replace(&mut self.statements, statements);
        allowed.map(|()| self.statements != earlier)
    }

    fn weaken_partners(&mut self, scene: &Scene<'_>, path: &impl Path, symbols: &[Option<Symbol>]) {
        for (new, partners) in &mut self.partners {
            let symbol = path.symbol(Side::After, *new);
            let surviving = |effort: Effort| -> Vec<_> {
                let mut answers = FxHashMap::default();
                let survivor = |&Partner { number, is_exact }: &Partner| {
                    let other = symbols[number]?;
                    let ask = || path.shows(&Statement::Stands(*new, self.candidates[number].expr.clone()), effort);
                    let is_exact = is_exact && symbol == other;
                    (symbol == other || *answers.entry(other).or_insert_with(ask))
                        .then_some(Partner { number, is_exact })
                };
                partners.iter().filter_map(survivor).collect()
            };
            let has_twin = partners.iter().any(|it| symbols[it.number] == Some(symbol));
            let left = surviving(if has_twin { scene.strategy.guessing() } else { Effort::Quick });
            let insists = left.is_empty() && scene.strategy.is_thorough && scene.surveys[1].function[*new].is_phi();
            *partners = if insists { surviving(Effort::Thorough) } else { left };
        }
    }

    /// A phi that the result lacks may still be refined by a candidate that it used to equal. `earlier` has each
    /// candidate's former representative.
    fn weaken_replacements<W: Path>(&mut self, Arrival { path, ranges, .. }: &Arrival<'_, W>, earlier: &[usize]) {
        let (names, mut pairs) = (self.names(), std::mem::take(&mut self.replacements));
        let is_phi = |it: &Candidate| it.kind == Kind::Phi && it.variable().is_some_and(|old| ranges.focus.has(old));
        let parted = (0..names.len()).filter(|&it| names[it] != names[earlier[it]] && is_phi(&self.candidates[it]));
        let has_partner = |number: usize| self.partners.iter().flat_map(|it| &it.1).any(|it| it.number == number);
        pairs.extend(parted.filter(|&it| !has_partner(it)).map(|it| (earlier[it], it)));
        pairs.retain(|&(better, worse)| {
            path.shows(&Statement::Refines(self.expr(better), self.expr(worse)), Effort::Quick)
        });
        self.replacements = pairs;
    }

    fn weaken_facts(&mut self, path: &impl Path) {
        self.facts.retain_mut(|facts| {
            let holding = facts.iter().position(|fact| path.shows(fact, Effort::Quick));
            holding.map(|first| facts.drain(..first)).is_some()
        });
        self.closed_forms.retain(|form| path.shows(form, Effort::Thorough));
    }

    fn weaken_ranges<W: Path>(&mut self, scene: &Scene<'_>, Arrival { path, ranges, .. }: &Arrival<'_, W>) {
        let point = scene.surveys[0].positions.before(path.place()[0]);
        self.ranges.retain_mut(|(number, range, growth)| {
            let old = self.candidates[*number].variable().expect("only those have ranges");
            if path.shows(&within(old.into(), range), Effort::Quick) {
                return true;
            }
            *growth += 1;
            let now = if *growth < MAX_GROWTH { ranges.at(path, old, point) } else { ranges.in_general(old, point) };
            *range = Range::from_intervals(range.width(), range.intervals().chain(now.intervals()));
            *growth <= MAX_GROWTH && !range.is_full() && path.shows(&within(old.into(), range), Effort::Quick)
        });
    }

    pub fn has_partner(&self, new: Value) -> bool {
        self.partners.iter().any(|(value, partners)| *value == new && !partners.is_empty())
    }

    /// Each phi of the result that refines a phi of the original, paired with that phi.
    pub fn partnered_phis(&self, scene: &Scene<'_>) -> Vec<(Value, Expr)> {
        let phis = self.partners.iter().filter(|(new, _)| scene.surveys[1].function[*new].is_phi());
        let is_phi = |it: &&Partner| self.candidates[it.number].kind == Kind::Phi;
        phis.filter_map(|(new, partners)| Some((*new, self.expr(partners.iter().find(is_phi)?.number)))).collect()
    }

    /// For each candidate, the representative of its group. A candidate that is no longer in any group represents
    /// itself.
    fn names(&self) -> Vec<usize> {
        let mut names: Vec<_> = (0..self.candidates.len()).collect();
        self.groups.iter().for_each(|group| group.iter().for_each(|&number| names[number] = group[0]));
        names
    }

    fn expr(&self, number: usize) -> Expr {
        self.candidates[number].expr.clone()
    }

    /// The invariant can relate a value to only one extension of a phi. If the value has refined both the `sext` and
    /// the `zext`, this states that the phi is non-negative.
    fn sign_of_widened(&self, partners: &[Partner]) -> Option<Statement> {
        let narrow = |partner: &Partner| match &self.candidates[partner.number] {
            Candidate { kind: Kind::Widened, expr: Expr::Operation(_, _, operands), .. } => operands.first(),
            _ => None,
        };
        let phi =
            partners.iter().filter_map(narrow).collect::<Vec<_>>().windows(2).find(|it| it[0] == it[1])?[0].clone();
        let width = self.candidates.iter().find(|it| it.expr == phi)?.ty.width()?;
        Some(Statement::Within(phi, vec![(0, mask(width) >> 1)]))
    }

    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    fn state(&self) -> Vec<Statement> {
        let names = self.names();
        let pairs = self.refinements.iter().chain(&self.replacements);
        let mut refinements: Vec<_> = pairs.map(|&(better, worse)| (names[better], names[worse])).collect();
        refinements.sort_unstable();
        refinements.dedup();
        let mut refined = vec![0; names.len()];
        refinements.iter().for_each(|&(better, _)| refined[better] += 1);
        // The invariant can relate a value to only one partner, so choose the one that refines most of the others.
        let merit =
            |partner: &&Partner| (partner.is_exact, refined[names[partner.number]], std::cmp::Reverse(partner.number));
        let stands = |(new, partners): &(Value, Vec<Partner>)| {
            Some(Statement::Stands(*new, self.expr(names[partners.iter().max_by_key(merit)?.number])))
        };
        let same = self.groups.iter().flat_map(|group| {
            group[1..].iter().filter_map(|&it| Some(Statement::Same(self.candidates[it].alias()?, self.expr(group[0]))))
        });
        let refines =
            refinements.iter().map(|&(better, worse)| Statement::Refines(self.expr(better), self.expr(worse)));
        let ranges = self.ranges.iter().filter(|it| names[it.0] == it.0).map(|it| within(self.expr(it.0), &it.1));
        let mut statements: Vec<_> = same.chain(self.partners.iter().filter_map(stands)).chain(refines).collect();
        let named: FxHashSet<_> =
            statements.iter().flat_map(contents_named).chain(self.differing.iter().copied()).collect();
        statements.extend(self.partners.iter().filter_map(|(_, partners)| self.sign_of_widened(partners)));
        statements.extend(ranges.chain(self.facts.iter().map(|facts| facts[0].clone())));
        statements.extend(self.closed_forms.iter().cloned());
        statements.extend(self.accessible.iter().filter(|it| named.contains(it)).map(|&it| Statement::Accessible(it)));
        statements.extend(self.differing.iter().map(|&it| Statement::Differs(it)));
        statements
    }

    pub fn ranges(&self) -> impl Iterator<Item = (Value, &Range)> {
        self.ranges.iter().filter_map(|(number, range, _)| Some((self.candidates[*number].variable()?, range)))
    }

    /// The constants of the original that some other candidate is equal to.
    pub fn constants(&self) -> Vec<Value> {
        let names = self.groups.iter().filter(|group| group.len() > 1).map(|group| &self.candidates[group[0]]);
        let constant = |it: &Candidate| if let Expr::Name(Name::Value(value)) = it.expr { Some(value) } else { None };
        names.filter(|it| it.kind == Kind::Constant).filter_map(constant).collect()
    }
}

/// Whether a value is computed in a loop around a place, so that its range would grow with each iteration.
fn is_counter(Scene { surveys: [before, _], .. }: &Scene<'_>, value: Value, place: Place) -> bool {
    let header = before.function.block_of(value).and_then(|block| before.loops.innermost(block));
    header.is_some_and(|header| before.loops.contains(header, before.block_of(place[0])))
}

/// The accesses whose contents a statement equates with something.
pub(crate) fn contents_named(statement: &Statement) -> Vec<Value> {
    let names = match statement {
        Statement::Stands(_, expr) => expr.names(),
        Statement::Same(name, expr) => [vec![*name], expr.names()].concat(),
        Statement::Refines(better, worse) => [better.names(), worse.names()].concat(),
        Statement::Within(..) | Statement::Defined(_) | Statement::Accessible(_) | Statement::Differs(_) => Vec::new(),
    };
    names.into_iter().filter_map(|name| if let Name::Contents(access) = name { Some(access) } else { None }).collect()
}

fn within(expr: Expr, range: &Range) -> Statement {
    Statement::Within(expr, range.intervals().collect())
}
