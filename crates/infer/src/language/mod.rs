//! The code on either side of the translator's network.
//!
//! [`words`] splits an intent and reads its numbers. The network gives each word a [`Tag`]. [`compose`] turns the
//! tagged words into steps, and accepts them only if every word is accounted for.

mod aimed;
mod clause;
mod compose;
mod corrections;
mod directions;
mod exact;
mod follow_up;
mod numbers;
mod plan;
mod spelling;
mod tags;
mod vocabulary;
mod words;

pub(crate) use compose::rewrite;
pub use compose::{Reading, compose};
pub use numbers::{Quantity, Unit};
pub use tags::{Role, Tag, Verb};
pub use words::{Kind, Word, respelt_words, words};

type Tagged<'a> = (&'a Word, Tag);
