//! One kubeconfig file as it is to become. It is the only thing that the editor saves.

use std::cell::OnceCell;

use serde_json::{Map, Value};

use super::file::File;
use super::yaml::{Document, ScalarChange};
use crate::error::Result;

pub struct FileDraft<'a> {
    pub file: &'a File,
    /// Set if single values have been replaced in the file's text.
    respelled: Option<Document>,
    /// Built on first use, because it costs time for a large file and `convert` seldom needs it.
    data: OnceCell<Value>,
}

impl<'a> FileDraft<'a> {
    pub fn new(file: &'a File) -> Self {
        Self { file, respelled: None, data: OnceCell::new() }
    }

    /// Starts with these values replaced where they are written, so that their quotes and anchors stay.
    pub fn with_values(file: &'a File, values: &[ScalarChange<'_>]) -> Result<Self> {
        let respelled = file.document.with_scalars(values).map_err(|why| file.cannot_edit(why))?;
        Ok(Self { respelled: Some(respelled), ..Self::new(file) })
    }

    pub fn data(&self) -> &Value {
        self.data.get_or_init(|| self.base().root().data())
    }

    pub fn data_mut(&mut self) -> &mut Value {
        self.data();
        self.data.get_mut().expect("`data` has filled the cell")
    }

    /// The fields of the user at this position in the file's `users` list.
    pub fn user_mut(&mut self, position: usize) -> Option<&mut Map<String, Value>> {
        self.data_mut().pointer_mut(&format!("/users/{position}/user"))?.as_object_mut()
    }

    /// The edited file, or `None` if nothing has changed.
    pub fn document(&self) -> Result<Option<Document>> {
        let Some(data) = self.data.get().filter(|data| **data != self.base().root().data()) else {
            return Ok(self.respelled.clone().filter(|it| it.text() != self.file.document.text()));
        };
        self.base().with_data(data).map(Some).map_err(|why| self.file.cannot_edit(why))
    }

    fn base(&self) -> &Document {
        self.respelled.as_ref().unwrap_or(&self.file.document)
    }
}
