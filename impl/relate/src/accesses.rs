//! Finds the loads and stores of the original that may have the same address as another access.

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::{Path, Side};
use thimble_ir::{Function, Value};

use crate::survey::{Role, Survey};

/// How many similar-looking accesses with different address expressions are tried.
const MAX_TRIED: usize = 24;

/// The symbolic address of an access on a path, and the width of the value that it loads or stores.
pub(crate) type Target = ((u32, i64), Option<u32>);

/// The syntactic form of an address: its base, and its constant offset unless it has a variable index.
type Spelling = (Value, Option<i64>);

/// The width of an access, and the constant offset of its address.
type Looks = (Option<u32>, Option<i64>);

/// The accesses of the original, indexed by their widths and constant offsets.
pub(crate) struct Accesses<'a> {
    surveys: &'a [Survey<'a>; 2],
    alike: FxHashMap<Looks, Vec<Value>>,
    /// How many more stores the original has than the result.
    spare_stores: FxHashMap<Looks, i32>,
}

impl<'a> Accesses<'a> {
    pub fn new(surveys: &'a [Survey<'a>; 2]) -> Self {
        let (mut alike, mut spare_stores) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
        for (survey, sign) in surveys.iter().zip([1, -1]) {
            let code = survey.dominators.reverse_postorder().iter().flat_map(|&block| survey.function.code(block));
            for access in code.filter(|&it| matches!(survey.role(it), Role::Load | Role::Store)) {
                *spare_stores.entry(looks(survey, access)).or_default() +=
                    if survey.function.is_load(access) { 0 } else { sign };
                alike.entry(looks(survey, access)).or_default().extend((sign > 0).then_some(access));
            }
        }
        Self { surveys, alike, spare_stores }
    }

    /// Whether the result has fewer stores with this store's width and offset than the original has.
    pub fn has_spare_store(&self, store: Value) -> bool {
        self.spare_stores[&looks(&self.surveys[0], store)] > 0
    }

    /// The target of an access of either function. Its pointer operand must exist on the path.
    pub fn target(&self, path: &impl Path, side: Side, access: Value) -> Target {
        let (pointer, ty) = self.surveys[side as usize].access(access);
        (path.address(path.symbol(side, pointer)), ty.width())
    }

    /// The target that an access of the original would have if it ran now.
    pub fn anticipated(&self, path: &impl Path, access: Value) -> Option<Target> {
        let (pointer, ty) = self.surveys[0].access(access);
        Some((path.address(path.evaluate(&pointer.into())?), ty.width()))
    }

    /// The next load and the next store of the original that, if they ran now, would have the same target as an access
    /// of either function.
    pub fn successors(&self, path: &impl Path, (side, access): (Side, Value), target: Target) -> [Option<Value>; 2] {
        let (survey, function, place) = (&self.surveys[0], self.surveys[side as usize].function, path.place()[0]);
        let offset = spelling(function, self.surveys[side as usize].access(access).0).1;
        let alike = self.alike.get(&(target.1, offset)).map_or(&[][..], Vec::as_slice);
        let rank = |access: Value| survey.dominators.rank(survey.block_of(access));
        // An access that is earlier in reverse postorder can come next only through a back edge.
        let earliest = survey.loops_around(place).last().map_or(rank(place), |header| survey.dominators.rank(header));
        let [first, here] = [earliest, rank(place)].map(|least| alike.partition_point(|&it| rank(it) < least));
        let (mut found, mut tried) = ([None; 2], Vec::new());
        for &candidate in alike[here..].iter().chain(alike[first..here].iter().rev()) {
            let (pointer, is_store) = (survey.access(candidate).0, !survey.function.is_load(candidate));
            let written = (if offset.is_some() { spelling(survey.function, pointer).0 } else { pointer }, is_store);
            if found[usize::from(is_store)].is_none() && !tried.contains(&written) {
                tried.push(written);
                found[usize::from(is_store)] = (self.anticipated(path, candidate) == Some(target)).then_some(candidate);
            }
            if tried.len() == MAX_TRIED || found.iter().all(Option::is_some) {
                break;
            }
        }
        found
    }

    /// The alloca that a write of the original modifies, if the syntactic base of its address is one.
    pub fn alloca_under(&self, writer: Value) -> Option<Value> {
        let function = self.surveys[0].function;
        let pointer = function.access(writer).map(|it| it.0).or(function.overwritten(writer).map(|it| it.0));
        Some(spelling(function, pointer.unwrap_or(writer)).0).filter(|&base| function.allocation(base).is_some())
    }
}

fn looks(survey: &Survey<'_>, access: Value) -> Looks {
    let (pointer, ty) = survey.access(access);
    (ty.width(), spelling(survey.function, pointer).1)
}

/// The base of a pointer, after stripping the offsets that are explicit in its definition.
pub(crate) fn base(function: &Function, pointer: Value) -> Value {
    spelling(function, pointer).0
}

fn spelling(function: &Function, mut pointer: Value) -> Spelling {
    let mut constant = Some(0i64);
    // An address in unreachable code may be computed from itself.
    for _ in 0..MAX_TRIED {
        let Some(offset) = function.offset(pointer) else { break };
        constant = constant.filter(|_| offset.strides.is_empty()).map(|it| it.wrapping_add(offset.bytes));
        pointer = function[pointer].operands[0];
    }
    (pointer, constant)
}
