//! Finds what a phrase names in a frame.
//!
//! The detector's towers propose boxes, whatever the phrase. The judge gives each the probability that it has the
//! phrase's noun and colour, close-ups check the best few, and the phrase's other words choose among those found.

pub mod boxes;
mod choose;
mod clues;
mod colour;
mod follow;
mod ground;
mod judge;
mod nouns;
mod phrase;
mod towers;
mod view;

use image::RgbImage;
use wilco_core::perception::{Look, Sighting};

use crate::{Error, Models};
pub use clues::{CLUES, EMBEDDING_GAIN, Survey};
pub use colour::{COLOURS, Colour, PAINTS};
pub use follow::Follower;
pub use ground::{CLOSE_UP_SPAN, EXPECTED_SCORE, FAINT_SCORE, FOUND_SCORE, Located, MAX_FAINT, Sight};
pub use judge::{JUDGE, Judge};
pub use nouns::{Noun, SAME_KIND_COSINE};
pub use towers::*;
pub use view::{Detail, View};

/// A frame and what the detector proposes in it, whatever the phrase.
pub struct EncodedFrame {
    image: RgbImage,
    views: Vec<Survey>,
}

impl EncodedFrame {
    /// Those of the whole frame, with boxes in its pixels.
    pub fn tokens(&self) -> &Tokens {
        &self.views[0].view.tokens
    }

    pub fn size_px(&self) -> [u32; 2] {
        self.image.dimensions().into()
    }
}

impl Sight {
    /// What fits `phrase` in a frame.
    pub fn see(&mut self, image: &RgbImage, phrase: &str, look: Look) -> Result<Sighting, Error> {
        if let Look::Around { box_px } = look {
            return self.around(image, box_px, phrase);
        }
        let views = self.wide_views(image, look == Look::Careful)?;
        let located = self.locate(image, &views, phrase)?;
        // Quick looks are weighed together, and a track needs its target even when the frame cuts it.
        Ok(if look == Look::Careful { located.without_stubs() } else { located }.sighting)
    }
}

impl Models {
    /// What fits `phrase` in a frame.
    pub fn see(&mut self, image: &RgbImage, phrase: &str, look: Look) -> Result<Sighting, Error> {
        self.sight.see(image, phrase, look)
    }

    /// The part of the quick look that serves any number of phrases, and the translator.
    pub fn encode(&mut self, image: &RgbImage) -> Result<EncodedFrame, Error> {
        Ok(EncodedFrame { views: self.sight.wide_views(image, false)?, image: image.clone() })
    }

    /// The same part of the careful look.
    pub fn encode_carefully(&mut self, image: &RgbImage) -> Result<EncodedFrame, Error> {
        Ok(EncodedFrame { views: self.sight.wide_views(image, true)?, image: image.clone() })
    }

    /// The rest of either look, with the best box even when nothing is found.
    pub fn locate(&mut self, frame: &EncodedFrame, phrase: &str) -> Result<Located, Error> {
        Ok(self.locate_in_photo(frame, phrase)?.without_stubs())
    }

    /// The same where no better view can be had, so what the frame's edge cuts is found too.
    pub fn locate_in_photo(&mut self, frame: &EncodedFrame, phrase: &str) -> Result<Located, Error> {
        self.sight.locate(&frame.image, &frame.views, phrase)
    }
}
