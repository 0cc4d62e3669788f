//! The names of one function's values and blocks. Both share one namespace, and either may be used before it is defined.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::body::{BYTES_PER_VALUE, Body};
use super::error::{Cause, Result, invalid};
use super::lexer::{Token, decimal, token_at};
use super::numbered::Numbered;
use crate::{Block, Node, Op, Type, Value};

#[derive(Clone, Copy)]
enum Local {
    Value(Value),
    Block(Block),
}

struct Entry {
    local: Local,
    /// The position of its first use, as long as it has no definition.
    pending: Option<u32>,
}

enum Key<'a> {
    Number(u64),
    /// A name in its canonical spelling. Bytes are cheaper to get than a `str`.
    Name(Cow<'a, [u8]>),
}

pub(super) struct Locals<'a> {
    entries: Vec<Entry>,
    named: FxHashMap<Cow<'a, [u8]>, u32>,
    numbered: Numbered,
    next_number: u64,
}

impl Locals<'_> {
    pub fn for_text(length: usize) -> Self {
        let named = FxHashMap::with_capacity_and_hasher(length / (4 * BYTES_PER_VALUE), Default::default());
        Self {
            entries: Vec::with_capacity(length / BYTES_PER_VALUE),
            named,
            numbered: Numbered::for_text(length),
            next_number: 0,
        }
    }
}

impl<'a> Body<'a, '_> {
    #[inline(always)]
    fn key(&self, token: Token) -> Key<'a> {
        match token.bare(self.parser.source) {
            [b'"', ..] => self.quoted_key(token),
            plain => decimal(plain).map_or(Key::Name(Cow::Borrowed(plain)), Key::Number),
        }
    }

    #[cold]
    fn quoted_key(&self, token: Token) -> Key<'a> {
        Key::Name(match self.parser.name(token) {
            Cow::Borrowed(name) => Cow::Borrowed(name.as_bytes()),
            Cow::Owned(name) => Cow::Owned(name.into_bytes()),
        })
    }

    /// The number of the entry for `key`. It is one past the last if the key is new, and the caller then adds the entry.
    #[inline(always)]
    fn place(&mut self, key: Key<'a>) -> usize {
        let next = self.locals.entries.len() as u32;
        let place = match key {
            Key::Number(number) => self.locals.numbered.insert_if_new(number, next).unwrap_or(next),
            Key::Name(name) => *self.locals.named.entry(name).or_insert(next),
        };
        place as usize
    }

    /// The value that a token names, which must have type `ty`.
    pub fn use_value(&mut self, token: Token, ty: Type) -> Result<Value> {
        let place = self.place(self.key(token));
        match self.locals.entries.get(place).map(|entry| entry.local) {
            Some(Local::Value(value)) if self.function[value].ty == ty => Ok(value),
            Some(local) => self.wrong_type(token, self.type_of(local), ty),
            None => {
                let value = self.function.create(Node::new(Op::Unreachable, ty, &[]));
                self.locals.entries.push(Entry { local: Local::Value(value), pending: Some(token.start as u32) });
                Ok(value)
            }
        }
    }

    /// The block that a token names.
    pub fn use_block(&mut self, token: Token) -> Result<Block> {
        let place = self.place(self.key(token));
        match self.locals.entries.get(place).map(|entry| entry.local) {
            Some(Local::Block(block)) => Ok(block),
            Some(local) => self.wrong_type(token, self.type_of(local), Type::LABEL),
            None => {
                let block = self.function.add_block(name_of(&self.key(token)));
                self.locals.entries.push(Entry { local: Local::Block(block), pending: Some(token.start as u32) });
                Ok(block)
            }
        }
    }

    /// Defines a value under the name in `token`, or else under the next number.
    pub fn define_value(&mut self, token: Option<Token>, mut node: Node) -> Result<Value> {
        let key = self.defining_key(token)?;
        node.name = name_of(&key);
        match self.settle(key, token, node.ty)? {
            Some(Local::Value(value)) => {
                *self.function.node_mut(value) = node;
                Ok(value)
            }
            _ => {
                let is_parameter = matches!(node.op, Op::Parameter(_));
                let value = if is_parameter { self.function.add_parameter(node) } else { self.function.create(node) };
                self.locals.entries.push(Entry { local: Local::Value(value), pending: None });
                Ok(value)
            }
        }
    }

    /// Defines a block under the name in `token`, or else under the next number.
    pub fn define_block(&mut self, token: Option<Token>) -> Result<Block> {
        let key = self.defining_key(token)?;
        let name = name_of(&key);
        if let Some(Local::Block(block)) = self.settle(key, token, Type::LABEL)? {
            return Ok(block);
        }
        let block = self.function.add_block(name);
        self.locals.entries.push(Entry { local: Local::Block(block), pending: None });
        Ok(block)
    }

    /// Fails on the first use of a name that has no definition.
    pub fn check_locals(&self) -> Result<()> {
        match self.locals.entries.iter().find_map(|entry| entry.pending) {
            Some(start) => {
                let token = token_at(self.parser.source, start as usize);
                invalid(token.start, Cause::Undefined(self.parser.describe(token)))
            }
            None => Ok(()),
        }
    }

    /// A block's label in the source, for a message.
    pub fn describe_block(&self, block: Block) -> String {
        let is_it = |place: u32| matches!(self.locals.entries[place as usize].local, Local::Block(it) if it == block);
        let number =
            || self.locals.numbered.iter().find(|&(_, place)| is_it(place)).map(|(number, _)| number.to_string());
        let label = self.function.block_name(block).map(|name| name.to_string()).or_else(number).unwrap_or_default();
        super::error::excerpt(format!("%{label}").as_bytes())
    }

    fn defining_key(&mut self, token: Option<Token>) -> Result<Key<'a>> {
        let least = self.locals.next_number;
        let key = token.map_or(Key::Number(least), |token| self.key(token));
        match (&key, token) {
            (&Key::Number(number), Some(token)) if number < least || number > u32::MAX.into() => {
                return invalid(token.start, Cause::OutOfOrder { name: self.parser.describe(token), least });
            }
            (Key::Name(name), Some(token)) if name.iter().all(u8::is_ascii_digit) => {
                return invalid(token.start, Cause::Malformed("this is neither a name nor a number that fits"));
            }
            (Key::Number(number), _) => self.locals.next_number = number + 1,
            _ => {}
        }
        Ok(key)
    }

    /// Marks `key` as defined with type `ty`. Returns the placeholder that forward references created. If there is
    /// none, the caller adds the entry.
    fn settle(&mut self, key: Key<'a>, token: Option<Token>, ty: Type) -> Result<Option<Local>> {
        let place = self.place(key);
        let Some(entry) = self.locals.entries.get_mut(place) else { return Ok(None) };
        let (local, pending) = (entry.local, entry.pending.take());
        match pending {
            Some(_) if self.type_of(local) == ty => Ok(Some(local)),
            Some(start) => self.wrong_type(token_at(self.parser.source, start as usize), ty, self.type_of(local)),
            None => {
                let token = token.unwrap_or(self.parser.token);
                invalid(token.start, Cause::Redefined(self.parser.describe(token)))
            }
        }
    }

    fn type_of(&self, local: Local) -> Type {
        match local {
            Local::Value(value) => self.function[value].ty,
            Local::Block(_) => Type::LABEL,
        }
    }

    pub fn wrong_type<T>(&self, token: Token, actual: Type, expected: Type) -> Result<T> {
        let [actual, expected] = [actual, expected].map(|ty| self.parser.describe_type(ty));
        invalid(token.start, Cause::WrongType { name: self.parser.describe(token), actual, expected })
    }
}

fn name_of(key: &Key) -> Option<Arc<str>> {
    match key {
        Key::Number(_) => None,
        Key::Name(name) => Some(str::from_utf8(name).expect("a name in its one spelling is UTF-8").into()),
    }
}
