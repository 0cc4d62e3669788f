//! The ranges and relations that a condition implies.

use smallvec::SmallVec;
use thimble_ir::{Edge, Value};
use thimble_word::Relation;

use crate::evidence::Evidence;
use crate::{Known, Why};

/// A fact about a value that its range cannot express.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub kind: LinkKind,
    pub why: Why,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LinkKind {
    /// The value has this relation to another value, which is poison only if the value itself is.
    Related(Relation, Value),
    /// It is an operand of this `with.overflow` call, which did not overflow.
    NoOverflow(Value),
    /// A switch on the value took this default edge, and has more cases than a range can exclude.
    Default(Edge),
}

impl Link {
    /// The other value, if the link is a relation.
    pub fn other(&self) -> Option<Value> {
        match self.kind {
            LinkKind::Related(_, other) => Some(other),
            LinkKind::NoOverflow(_) | LinkKind::Default(_) => None,
        }
    }
}

pub(crate) type Links = SmallVec<[Link; 4]>;

/// The facts that hold wherever some condition holds. None of the values that they mention is poison there.
#[derive(Clone, Default)]
pub(crate) struct Implications {
    pub ranges: SmallVec<[(Value, Known); 2]>,
    pub links: Vec<(Value, Link)>,
    /// Why the condition cannot hold, if it cannot.
    pub contradiction: Option<Why>,
}

impl Implications {
    #[inline]
    pub fn range(&self, value: Value) -> Option<&Known> {
        self.ranges.iter().find(|(named, _)| *named == value).map(|(_, known)| known)
    }

    pub fn links_of(&self, value: Value) -> impl Iterator<Item = Link> {
        self.links.iter().filter(move |(named, _)| *named == value).map(|(_, link)| *link)
    }

    #[inline]
    pub fn mentions(&self, value: Value) -> bool {
        self.range(value).is_some() || self.links_of(value).next().is_some()
    }

    pub fn set_range(&mut self, value: Value, known: Known) {
        match self.ranges.iter_mut().find(|(named, _)| *named == value) {
            Some(entry) => entry.1 = known,
            None => self.ranges.push((value, known)),
        }
    }

    pub fn relate(&mut self, left: Value, relation: Relation, right: Value, why: Why) {
        self.links.push((left, Link { kind: LinkKind::Related(relation, right), why }));
        self.links.push((right, Link { kind: LinkKind::Related(relation.swapped(), left), why }));
    }

    /// The join of two sets of implications: what holds if either condition does.
    pub fn either(self, other: Self, evidence: &Evidence) -> Self {
        match (self.contradiction, other.contradiction) {
            (Some(why), _) => other.citing(why, evidence),
            (_, Some(why)) => self.citing(why, evidence),
            (None, None) => self.common(&other, evidence),
        }
    }

    fn citing(mut self, extra: Why, evidence: &Evidence) -> Self {
        let ranges = self.ranges.iter_mut().map(|(_, known)| &mut known.why);
        let links = self.links.iter_mut().map(|(_, link)| &mut link.why);
        for why in ranges.chain(links).chain(&mut self.contradiction) {
            *why = evidence.both(*why, extra);
        }
        self
    }

    fn common(&self, other: &Self, evidence: &Evidence) -> Self {
        let united_range = |(value, known): &(Value, Known)| {
            let second = other.range(*value)?;
            Some((*value, Known::new(known.range.union(&second.range), evidence.both(known.why, second.why))))
        };
        let united_link = |&(value, link): &(Value, Link)| {
            other.links_of(value).find_map(|second| {
                let kind = match (link.kind, second.kind) {
                    (LinkKind::Related(one, to), LinkKind::Related(two, same)) if to == same => {
                        LinkKind::Related(one | two, to)
                    }
                    (one, two) if one == two => one,
                    _ => return None,
                };
                Some((value, Link { kind, why: evidence.both(link.why, second.why) }))
            })
        };
        Self {
            ranges: self.ranges.iter().filter_map(united_range).collect(),
            links: self.links.iter().filter_map(united_link).collect(),
            contradiction: None,
        }
    }
}
