//! Shows the user which look-ups the actions wait for.

use super::{Action, Toolset};

impl Toolset {
    /// Says which look-up each of the [actions](crate::ToolsetBuilder::actions) needs, with a line for each action.
    ///
    /// ```
    /// # use reasoning_toolkit::*;
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Order {
    ///     order_id: String,
    /// }
    ///
    /// let get_order = create_tool("get_order", "Finds an order.", |_: Order| async { Ok("A kettle.") });
    /// let refund = create_tool("refund", "Pays an order back.", |_: Order| async { Ok("Paid.") });
    /// let tools = Toolset::builder().tool(get_order).tool(refund).actions(["refund"]).build()?;
    /// assert_eq!(tools.explain_actions(), "refund needs get_order for the same order_id");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn explain_actions(&self) -> String {
        let line = |(name, action): (&String, _)| match self.needs_of(name, action) {
            needs if needs.is_empty() => format!("{name} needs no look-up"),
            needs => format!("{name} needs {needs}"),
        };
        Vec::from_iter(self.actions().named().iter().map(line)).join("\n")
    }

    fn needs_of(&self, name: &str, action: &Action) -> String {
        let required = self.order().required_by(name);
        if required.is_empty() {
            self.actions().readers_in_words(action.records.iter().map(|record| &record.readers))
        } else {
            Vec::from_iter(required.iter().map(|rule| rule.lookup.as_str())).join(" and ")
        }
    }
}
