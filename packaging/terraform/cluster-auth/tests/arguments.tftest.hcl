mock_provider "external" {
  mock_data "external" {
    defaults = {
      result = { token = "k8s-aws-v1.mock", expiration = "2030-01-01T00:14:00Z" }
    }
  }
}

variables {
  name = "prod"
}

run "a_name_alone_runs_nothing" {
  assert {
    condition     = jsonencode(output.exec.args) == jsonencode(["get", "--cluster-name=prod"])
    error_message = "Unexpected arguments: ${jsonencode(output.exec.args)}"
  }
  assert {
    condition     = length(data.external.token) == 0 && output.token == null && output.expiration == null
    error_message = "A token was fetched without fetch_token."
  }
}

run "every_value_stays_one_argument" {
  variables {
    role_arn     = "arn:aws-cn:iam::111122223333:role/ci/deploy"
    region       = "cn-north-1"
    profile      = "Team \"Blue\" $(id)"
    external_id  = "--refresh"
    session_name = "robin@example.com"
  }
  assert {
    condition = jsonencode(output.exec.args) == jsonencode([
      "get",
      "--cluster-name=prod",
      "--external-id=--refresh",
      "--profile=Team \"Blue\" $(id)",
      "--region=cn-north-1",
      "--role-arn=arn:aws-cn:iam::111122223333:role/ci/deploy",
      "--session-name=robin@example.com",
    ])
    error_message = "Unexpected arguments: ${jsonencode(output.exec.args)}"
  }
}

run "an_empty_role_or_profile_is_refused" {
  command = plan
  variables {
    role_arn = ""
    profile  = ""
  }
  expect_failures = [var.role_arn, var.profile]
}

run "an_empty_web_identity_is_refused" {
  command = plan
  variables {
    web_identity = ""
    role_arn     = "arn:aws:iam::111122223333:role/deploy"
  }
  expect_failures = [var.web_identity]
}

run "an_empty_first_role_is_refused" {
  command = plan
  variables {
    web_identity          = "github"
    web_identity_role_arn = ""
    role_arn              = "arn:aws:iam::111122223333:role/deploy"
  }
  expect_failures = [var.web_identity_role_arn]
}

run "null_means_none" {
  variables {
    role_arn     = null
    region       = ""
    profile      = null
    external_id  = "only-with-a-role"
    session_name = "only-with-a-role"

    web_identity          = null
    audience              = "only-with-a-web-identity"
    web_identity_role_arn = null
  }
  assert {
    condition     = jsonencode(output.exec.args) == jsonencode(["get", "--cluster-name=prod"])
    error_message = "Unexpected arguments: ${jsonencode(output.exec.args)}"
  }
}

run "a_token_command_stays_one_argument_and_its_role_comes_first" {
  variables {
    web_identity          = "command:circleci run oidc get --claims '{\"aud\": \"sts.amazonaws.com\"}'"
    web_identity_role_arn = "arn:aws:iam::444455556666:role/ci"
    role_arn              = "arn:aws:iam::111122223333:role/deploy"
  }
  assert {
    condition = jsonencode(output.exec.args) == jsonencode([
      "get",
      "--role-arn=arn:aws:iam::444455556666:role/ci",
      "--cluster-name=prod",
      "--role-arn=arn:aws:iam::111122223333:role/deploy",
      "--web-identity=command:circleci run oidc get --claims '{\"aud\": \"sts.amazonaws.com\"}'",
    ])
    error_message = "Unexpected arguments: ${jsonencode(output.exec.args)}"
  }
}

run "google_takes_an_audience" {
  variables {
    web_identity = "gcp"
    audience     = "eks"
    role_arn     = "arn:aws:iam::111122223333:role/deploy"
  }
  assert {
    condition = jsonencode(output.exec.args) == jsonencode([
      "get", "--audience=eks", "--cluster-name=prod", "--role-arn=arn:aws:iam::111122223333:role/deploy", "--web-identity=gcp",
    ])
    error_message = "Unexpected arguments: ${jsonencode(output.exec.args)}"
  }
}

run "a_first_role_alone_keeps_its_session_name_and_can_be_waited_for" {
  variables {
    web_identity          = "github"
    web_identity_role_arn = "arn:aws:iam::111122223333:role/ci"
    session_name          = "job-7"
    wait_for_role         = "90s"
  }
  assert {
    condition = jsonencode(output.exec.args) == jsonencode([
      "get", "--role-arn=arn:aws:iam::111122223333:role/ci", "--cluster-name=prod",
      "--session-name=job-7", "--wait-for-role=90s", "--web-identity=github",
    ])
    error_message = "Unexpected arguments: ${jsonencode(output.exec.args)}"
  }
}

run "a_first_role_needs_a_web_identity" {
  command = plan
  variables {
    web_identity_role_arn = "arn:aws:iam::111122223333:role/ci"
  }
  expect_failures = [var.web_identity]
}

run "a_web_identity_needs_a_role" {
  command = plan
  variables {
    web_identity = "gcp"
  }
  expect_failures = [var.web_identity]
}

run "a_service_connection_needs_its_id" {
  command = plan
  variables {
    web_identity = "azure-devops:"
    role_arn     = "arn:aws:iam::111122223333:role/deploy"
  }
  expect_failures = [var.web_identity]
}

run "fetch_token_runs_the_same_command" {
  variables {
    fetch_token = true
    command     = "/opt/my tools/eks-token"
  }
  assert {
    condition = jsonencode(data.external.token[0].program) == jsonencode(
      ["/opt/my tools/eks-token", "get", "--cluster-name=prod", "--output=external"]
    )
    error_message = "Unexpected program: ${jsonencode(data.external.token[0].program)}"
  }
  assert {
    condition     = output.token == "k8s-aws-v1.mock" && output.expiration == "2030-01-01T00:14:00Z"
    error_message = "The outputs are not the program's result."
  }
}

run "bad_values_are_refused" {
  command = plan
  variables {
    name         = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
    role_arn     = "deploy"
    region       = "EU West"
    external_id  = "two words"
    session_name = "CORP\\Robin Lee"
    command      = " "

    wait_for_role = "1h"
  }
  expect_failures = [var.name, var.role_arn, var.region, var.external_id, var.session_name, var.command, var.wait_for_role]
}
