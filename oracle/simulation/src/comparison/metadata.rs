//! Whether metadata of two modules says the same, whatever its nodes are numbered.

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::Side;
use thimble_ir::{Attachment, Attachments, Expression, Form, Metadata, MetadataNode, Module, Role};

use super::canonical::Modules;

/// Pairs the nodes of two modules.
#[derive(Clone, Default)]
pub(super) struct Matcher {
    /// The pairs of nodes that are known to say the same.
    equal: FxHashSet<[u32; 2]>,
    /// For each distinct node, such as an alias scope, the only one of the other module that it may be equal to.
    partners: [FxHashMap<u32, u32>; 2],
}

impl Matcher {
    /// Whether two constants are the same. Either may be metadata, as an argument.
    pub fn are_same_constant(&mut self, modules: &Modules<'_>, [old, new]: [&Expression; 2]) -> bool {
        match (&old.form, &new.form) {
            (Form::Metadata(old), Form::Metadata(new)) => self.are_equal(modules, [old, new], Role::Unknown),
            _ => modules.constant(Side::Before, old) == modules.constant(Side::After, new),
        }
    }

    /// The name of a metadata kind in which two sets of attachments differ, among those that `counts` accepts.
    pub fn difference(
        &mut self,
        modules: &Modules<'_>,
        attachments: [&Attachments; 2],
        counts: impl Fn(&Attachment) -> bool,
    ) -> Option<String> {
        let [old, new] = attachments.map(|attachments| {
            let mut counting: Vec<_> = attachments.iter().filter(|it| counts(it)).collect();
            counting.sort_by_key(|attachment| &attachment.kind);
            counting
        });
        (0..old.len().max(new.len())).find_map(|number| match (old.get(number), new.get(number)) {
            (Some(old), Some(new))
                if old.kind == new.kind && self.are_equal(modules, [&old.node, &new.node], old.kind.role()) =>
            {
                None
            }
            (old, new) => old.into_iter().chain(new).map(|it| &it.kind).min().map(|kind| kind.name().to_owned()),
        })
    }

    /// Whether two pieces in some role say the same. If they do not, nothing is remembered.
    pub fn are_equal(&mut self, modules: &Modules<'_>, pieces: [&Metadata; 2], role: Role) -> bool {
        let (mut pending, mut assumed) = (vec![pieces.map(Metadata::clone)], Vec::new());
        while let Some(pair) = pending.pop() {
            if self.unfold(modules, pair, role, &mut pending, &mut assumed).is_none() {
                assumed.into_iter().for_each(|pair| self.forget(pair));
                return false;
            }
        }
        true
    }

    /// Compares the top level of two pieces of metadata, and adds their operands to `pending`.
    fn unfold(
        &mut self,
        modules: &Modules<'_>,
        pair: [Metadata; 2],
        role: Role,
        pending: &mut Vec<[Metadata; 2]>,
        assumed: &mut Vec<[u32; 2]>,
    ) -> Option<()> {
        let numbers = if let [Metadata::Node(old), Metadata::Node(new)] = pair { Some([old, new]) } else { None };
        if numbers.is_some_and(|numbers| self.equal.contains(&numbers)) {
            return Some(());
        }
        let (old, new) = (node(&modules[Side::Before], &pair[0], role)?, node(&modules[Side::After], &pair[1], role)?);
        match (&old.contents, &new.contents) {
            // In a hint, all debug information counts as equal. A directive, as in BPF, may use it to identify a type.
            (Metadata::Debug(given), Metadata::Debug(kept)) => {
                return (role == Role::Hint || given == kept).then_some(());
            }
            (Metadata::Tuple(given), Metadata::Tuple(kept)) if given.len() == kept.len() => {
                pending.extend(given.iter().zip(kept.iter()).map(|(given, kept)| [given.clone(), kept.clone()]));
            }
            (Metadata::Constant(given), Metadata::Constant(kept)) => {
                let given = modules.constant(Side::Before, given.expression());
                (given == modules.constant(Side::After, kept.expression())).then_some(())?;
            }
            (Metadata::Null | Metadata::Text(_), _) if old.contents == new.contents => {}
            _ => return None,
        }
        if old.is_distinct || new.is_distinct {
            self.pair(numbers.filter(|_| old.is_distinct && new.is_distinct)?)?;
        }
        self.equal.extend(numbers);
        assumed.extend(numbers);
        Some(())
    }

    fn pair(&mut self, numbers: [u32; 2]) -> Option<()> {
        (0..2).all(|side| !self.partners[side].contains_key(&numbers[side])).then_some(())?;
        (0..2).for_each(|side| _ = self.partners[side].insert(numbers[side], numbers[1 - side]));
        Some(())
    }

    fn forget(&mut self, numbers: [u32; 2]) {
        self.equal.remove(&numbers);
        if self.partners[0].get(&numbers[0]) == Some(&numbers[1]) {
            (0..2).for_each(|side| _ = self.partners[side].remove(&numbers[side]));
        }
    }
}

/// The contents of a piece of metadata. LLVM does not unique a self-referential node, so one counts as distinct.
fn node(module: &Module, piece: &Metadata, role: Role) -> Option<MetadataNode> {
    let &Metadata::Node(number) = piece else {
        return Some(MetadataNode { is_distinct: false, contents: piece.clone() });
    };
    let node = module.metadata(number)?;
    let is_cyclic = match role {
        // Scopes and loops name themselves directly, and the graphs of `!tbaa` are too large to search each time.
        Role::Hint | Role::Poison | Role::Undefined => node.contents.elements().contains(piece),
        Role::Abi | Role::Directive | Role::Unknown => descendants(module, piece).any(|it| it.as_ref() == Some(piece)),
    };
    Some(MetadataNode { is_distinct: node.is_distinct || is_cyclic, ..node })
}

/// All that a piece holds, at any depth. `None` stands for the contents of a node that is not understood.
pub(super) fn descendants(module: &Module, piece: &Metadata) -> impl Iterator<Item = Option<Metadata>> {
    let contents = move |piece: &Metadata| match module.resolved(piece) {
        Some(resolved) => resolved.elements().iter().cloned().map(Some).collect(),
        None => vec![None],
    };
    let (mut pending, mut seen) = (contents(piece), FxHashSet::default());
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(next.iter().filter(|&it| seen.insert(it.clone())).flat_map(contents));
        Some(next)
    })
}
