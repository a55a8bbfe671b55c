//! Imports point down the list in docs/architecture.md, and never up.

use std::path::Path;

use crate::support::all_text_under;

#[test]
fn no_module_imports_one_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| `src/`")).skip(2);
    let layers: Vec<_> = rows.map_while(|row| row.split('`').nth(1)).collect();
    assert_eq!(
        layers.len() + ["main", "lib", "fuzzing"].len(),
        root.join("src").read_dir().unwrap().count()
    );

    for (index, layer) in layers.iter().enumerate() {
        let path = root.join("src").join(layer);
        let code = std::fs::read_to_string(path.with_extension("rs"))
            .unwrap_or_else(|_| all_text_under(&path));
        assert!(!code.is_empty(), "{layer}");
        for above in &layers[..index] {
            assert!(!code.contains(&format!("crate::{above}")), "{layer} imports {above}");
        }
    }
}
