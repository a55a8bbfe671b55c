//! The unsaved edits to one kubeconfig file. The editor saves a kubeconfig only from such a draft.

use std::cell::OnceCell;

use serde_json::{Map, Value};

use super::file::File;
use super::yaml::{Document, ScalarChange};
use crate::error::Result;

pub struct FileDraft<'a> {
    pub file: &'a File,
    /// The document after [`Self::with_values`] has replaced scalars in its text, if the draft was
    /// created that way.
    with_new_scalars: Option<Document>,
    /// The file's data, with the edits. It is built on first use, because that is slow for a large
    /// file and `convert` seldom needs it.
    data: OnceCell<Value>,
}

impl<'a> FileDraft<'a> {
    pub fn new(file: &'a File) -> Self {
        Self { file, with_new_scalars: None, data: OnceCell::new() }
    }

    /// Starts a draft in which these scalars are replaced in place, so that their quotes and
    /// anchors are kept.
    pub fn with_values(file: &'a File, values: &[ScalarChange<'_>]) -> Result<Self> {
        let with_new_scalars =
            file.document.with_scalars(values).map_err(|why| file.cannot_edit(why))?;
        Ok(Self { with_new_scalars: Some(with_new_scalars), ..Self::new(file) })
    }

    pub fn data(&self) -> &Value {
        self.data.get_or_init(|| self.base().root().data())
    }

    pub fn data_mut(&mut self) -> &mut Value {
        self.data();
        self.data.get_mut().expect("`data` has filled the cell")
    }

    /// Returns the fields of the kubeconfig user at this position in the file's `users` list.
    pub fn user_mut(&mut self, position: usize) -> Option<&mut Map<String, Value>> {
        self.data_mut().pointer_mut(&format!("/users/{position}/user"))?.as_object_mut()
    }

    /// Returns the edited document, or `None` if nothing has changed.
    pub fn document(&self) -> Result<Option<Document>> {
        let Some(data) = self.data.get().filter(|data| **data != self.base().root().data()) else {
            return Ok(self
                .with_new_scalars
                .clone()
                .filter(|it| it.text() != self.file.document.text()));
        };
        self.base().with_data(data).map(Some).map_err(|why| self.file.cannot_edit(why))
    }

    fn base(&self) -> &Document {
        self.with_new_scalars.as_ref().unwrap_or(&self.file.document)
    }
}
