"""The survey in a real Label Studio."""

import pytest

from dissent.errors import DissentError
from dissent.files.label_configs import ready_config
from dissent.manage import survey
from dissent.manage.profiles import forget_person
from dissent.store.profiles import load_profiles, save_profiles
from dissent.store.records import StoredProfile
from tests.support.accounts import answer


def set_up(manager, admin, keep=None):
    config = ready_config("profile_survey")
    made = survey.set_up(
        manager.home, manager.studio, config, None, manager.url, replace=False, keep=keep
    )
    [task] = admin.tasks(made.project_id)
    return made.project_id, task


def collected(manager):
    survey.collect(manager.home, manager.studio)
    return {int(user): profile for user, profile in load_profiles(manager.home).items()}


def test_answers_move_into_the_store_and_can_be_changed_by_the_same_link(
    admin, people, manager, monkeypatch
):
    a, b, c, d = people
    project, task = set_up(manager, admin)
    assert set_up(manager, admin) == (project, task)
    assert len(admin.get("/api/webhooks/", project=project)) == 1
    with pytest.raises(DissentError, match="is the survey"):
        manager.connect(project)

    assert [person.next_task(project) for person in people] == [task] * 4
    a.vote(task, answer(gender="Non-binary", age="Prefer not to say"))
    b.vote(task, answer("no", race="Hispanic"))
    c.call("POST", f"/api/tasks/{task}/drafts", {"result": answer(politics="Moderate")})
    assert all(word in d.everything(project) for word in ("Non-binary", "Hispanic", "Moderate"))
    monkeypatch.setattr(survey, "DRAFT_SECONDS", -2)
    assert collected(manager) == collected(manager) == {a.id: {"gender": "non-binary"}}
    assert not any(word in d.everything(project) for word in ("Non-binary", "Hispanic", "Moderate"))
    assert [person.next_task(project) for person in people] == [task] * 4
    a.vote(task, answer(gender="Woman"))
    assert collected(manager) == {a.id: {"gender": "woman"}}
    own = a.vote(task, answer(gender="Non-binary"))

    # Clicking the task's row opens a colleague's annotation, and "Update" saves into it.
    d.call("PATCH", f"/api/annotations/{own}/", {"result": answer(age="60+")})
    assert collected(manager) == {a.id: {"gender": "woman"}, d.id: {"age": "60+"}}
    a.vote(task, answer("no"))
    assert collected(manager) == {d.id: {"age": "60+"}}

    admin.call("DELETE", f"/api/projects/{project}/")
    with pytest.raises(DissentError, match="Stored profiles are kept"):
        collected(manager)
    assert set_up(manager, admin)[0] != project
    survey.remove(manager.home, manager.studio)
    assert collected(manager) == {d.id: {"age": "60+"}}


def test_an_answer_is_removed_only_once_stored_and_a_kept_one_goes_on_forgetting(
    admin, people, manager, monkeypatch
):
    a, b = people[:2]
    project, task = set_up(manager, admin)
    a.vote(task, answer(gender="Transgender"))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("dissent.store.profiles.save_profiles", lambda *_: 1 / 0)
        collected(manager)
    set_up(manager, admin, keep=True)
    imported = StoredProfile(user_id=a.id, attributes={"team": "x", "age": "60+"}, stored_at=1)
    save_profiles(manager.home, {a.id: imported})
    a.call("POST", f"/api/tasks/{task}/drafts", {"result": answer(race="Asian")})
    assert collected(manager) == {a.id: {"gender": "transgender", "team": "x"}}
    assert "Transgender" in b.everything(project)
    assert "every member" in admin.task(project, task)["data"]["about"]
    forget_person(manager.home, a.email)
    assert collected(manager) == {}
    assert not any(word in b.everything(project) for word in ("Transgender", "Asian"))
