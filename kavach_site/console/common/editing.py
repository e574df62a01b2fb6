"""Forms that are made against a revision, so that a page left open undoes nobody's change."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict

# For a page that issues a secret, where a stale form is nearly always a reload.
NOT_REISSUED = (
    "Nothing was replaced, because this page was sent before or is out of date. "
    "A secret is shown only once; if you did not copy it, replace it now."
)


class EditForm(forms.Form):
    """Pass its cleaned `revision` to the service. `form_page` deals with a stale one."""

    revision = forms.CharField(widget=forms.HiddenInput, required=False, empty_value=None)

    def __init__(
        self, data: QueryDict | None, *, revision: str, initial: dict[str, Any] | None = None
    ) -> None:
        super().__init__(data, initial={**(initial or {}), "revision": revision})
        for name, field in list(self.fields.items()):
            self.add_field(name, field)

    def add_field(self, name: str, field: forms.Field) -> None:
        """The page carries each value as it was opened, which tells what the person changed."""
        field.show_hidden_initial = not field.widget.is_hidden
        self.fields[name] = field

    def is_stale(self) -> bool:
        return self["revision"].data not in (None, "", self.initial["revision"])

    def catch_up(self) -> list[tuple[str, str, str]]:
        """Move to today's revision, keeping what the person changed and nothing else.

        Returns what changed meanwhile: each label, with the value before and the value now.
        """
        data = MultiValueDict({"revision": [self.initial["revision"]]})
        meanwhile = []
        for each in self.visible_fields():
            field, now = each.field, each.initial
            hidden = field.hidden_widget().value_from_datadict(
                self.data, self.files, each.html_initial_name
            )
            if field.has_changed(now, hidden):
                meanwhile.append((str(each.label), _shown(field, hidden), _shown(field, now)))
            if isinstance(field, forms.MultipleChoiceField):
                ticked, unticked = set(each.data) - set(hidden), set(hidden) - set(each.data)
                data.setlist(each.name, sorted({*now, *ticked} - unticked))
                data.setlist(each.html_initial_name, now)
            else:
                data[each.name] = each.data if each.name in self.changed_data else now
                data[each.html_initial_name] = now
        self.data = data
        self.full_clean()
        return meanwhile


def _shown(field: forms.Field, value: Any) -> str:
    if isinstance(field, forms.BooleanField):
        return "Yes" if field.to_python(value) else "No"
    if isinstance(field, forms.ChoiceField):
        chosen = value if isinstance(value, list) else [value]
        return "; ".join(str(label) for key, label in field.widget.choices if key in chosen)
    return "" if value is None else str(value)
