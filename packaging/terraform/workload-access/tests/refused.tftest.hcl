mock_provider "aws" {
  mock_data "aws_caller_identity" {
    defaults = { account_id = "111122223333" }
  }
  mock_data "aws_partition" {
    defaults = { partition = "aws" }
  }
  mock_data "aws_region" {
    defaults = { region = "eu-west-1" }
  }
  mock_resource "aws_iam_role" {
    defaults = { arn = "arn:aws:iam::111122223333:role/deployer" }
  }
}

variables {
  role_name = "deployer"
  oidc      = { issuer = "https://gitlab.com", subjects = ["project_path:acme/app:ref_type:branch:ref:main"] }
}

run "a_wildcard_subject" {
  command = plan
  variables {
    oidc = { issuer = "https://gitlab.com", subjects = ["exact", "project_path:acme/*"] }
  }
  expect_failures = [var.oidc]
}

run "a_one_letter_wildcard" {
  command = plan
  variables {
    oidc = { issuer = "https://gitlab.com", subjects = ["project_path:acme/ap?"] }
  }
  expect_failures = [var.oidc]
}

run "a_policy_variable" {
  command = plan
  variables {
    oidc = { issuer = "https://gitlab.com", subjects = ["$${gitlab.com:sub}"] }
  }
  expect_failures = [var.oidc]
}

run "a_wildcard_audience" {
  command = plan
  variables {
    oidc = { issuer = "https://gitlab.com", subjects = ["exact"], audience = "*" }
  }
  expect_failures = [var.oidc]
}

run "a_pattern_for_every_organization" {
  command = plan
  variables {
    oidc = { issuer = "https://agent.buildkite.com", subject_patterns = ["organization:*"] }
  }
  expect_failures = [var.oidc]
}

run "a_pattern_that_ends_inside_a_name" {
  command = plan
  variables {
    oidc = { issuer = "https://agent.buildkite.com", subject_patterns = ["organization:acme*"] }
  }
  expect_failures = [var.oidc]
}

run "a_pattern_that_starts_with_a_wildcard" {
  command = plan
  variables {
    oidc = { issuer = "https://agent.buildkite.com", subject_patterns = ["*:pipeline:shop:*"] }
  }
  expect_failures = [var.oidc]
}

run "a_provider_for_google" {
  command = plan
  variables {
    oidc = { issuer = "https://accounts.google.com", subjects = ["1"], create_provider = true }
  }
  expect_failures = [var.oidc]
}

run "no_subject" {
  command = plan
  variables {
    oidc = { issuer = "https://gitlab.com", subjects = [] }
  }
  expect_failures = [var.oidc]
}

run "an_empty_subject" {
  command = plan
  variables {
    oidc = { issuer = "https://gitlab.com", subjects = [""] }
  }
  expect_failures = [var.oidc]
}

run "a_plain_http_issuer" {
  command = plan
  variables {
    oidc = { issuer = "http://gitlab.com", subjects = ["exact"] }
  }
  expect_failures = [var.oidc]
}

run "no_source" {
  command = plan
  variables {
    oidc = null
  }
  expect_failures = [var.pod_identity]
}

run "a_wildcard_for_an_additional_issuer" {
  command = plan
  variables {
    additional_oidc = { green = { issuer = "https://green.example.com", subjects = ["*"] } }
  }
  expect_failures = [var.oidc]
}

run "a_wildcard_for_an_additional_issuer_alone" {
  command = plan
  variables {
    oidc            = null
    additional_oidc = { green = { issuer = "https://green.example.com", subject_patterns = ["system:serviceaccount:*"] } }
  }
  expect_failures = [var.oidc]
}

run "a_wildcard_service_account" {
  command = plan
  variables {
    oidc         = null
    pod_identity = { cluster = "hub", namespace = "ci", service_account = "*" }
  }
  expect_failures = [var.pod_identity]
}

run "no_role" {
  command = plan
  variables {
    role_name = null
  }
  expect_failures = [var.role_arn]
}

run "an_existing_role_with_oidc" {
  command = plan
  variables {
    role_name = null
    role_arn  = "arn:aws:iam::111122223333:role/existing"
  }
  expect_failures = [var.role_arn]
}

run "a_target_that_grants_nothing" {
  command = plan
  variables {
    targets = { prod = {} }
  }
  expect_failures = [var.targets]
}

run "a_wildcard_target" {
  command = plan
  variables {
    targets = { "*" = { groups = ["deployers"] } }
  }
  expect_failures = [var.targets]
}

run "an_empty_namespace_list" {
  command = plan
  variables {
    targets = { prod = { policy = "AmazonEKSEditPolicy", namespaces = [] } }
  }
  expect_failures = [var.targets]
}

run "namespaces_that_limit_nothing" {
  command = plan
  variables {
    targets = { prod = { groups = ["deployers"], namespaces = ["shop"] } }
  }
  expect_failures = [var.targets]
}

run "an_iam_policy_as_access_policy" {
  command = plan
  variables {
    targets = { prod = { policy = "arn:aws:iam::aws:policy/AdministratorAccess", cluster_wide = true } }
  }
  expect_failures = [var.targets]
}

run "a_misspelt_namespaces" {
  command = plan
  variables {
    targets = { prod = { policy = "AmazonEKSEditPolicy", namespace = "shop" } }
  }
  expect_failures = [var.targets]
}

run "null_namespaces" {
  command = plan
  variables {
    targets = { prod = { policy = "AmazonEKSEditPolicy", namespaces = null } }
  }
  expect_failures = [var.targets]
}

run "both_scopes" {
  command = plan
  variables {
    targets = { prod = { policy = "AmazonEKSEditPolicy", namespaces = ["shop"], cluster_wide = true } }
  }
  expect_failures = [var.targets]
}

run "a_wildcard_for_every_namespace" {
  command = plan
  variables {
    targets = { prod = { policy = "AmazonEKSEditPolicy", namespaces = ["*"] } }
  }
  expect_failures = [var.targets]
}

run "one_of_several_policies_without_a_scope" {
  command = plan
  variables {
    targets = { prod = { policies = { AmazonEKSViewPolicy = { cluster_wide = true }, AmazonEKSEditPolicy = { namespace = "shop" } } } }
  }
  expect_failures = [var.targets]
}

run "one_policy_twice" {
  command = plan
  variables {
    targets = { prod = { policy = "AmazonEKSEditPolicy", namespaces = ["a"], policies = { AmazonEKSEditPolicy = { namespaces = ["b"] } } } }
  }
  expect_failures = [var.targets]
}

run "two_targets_for_one_cluster" {
  command = plan
  variables {
    targets = {
      prod  = { groups = ["deployers"] }
      again = { cluster = "prod", region = "eu-west-1", groups = ["readers"] }
    }
  }
  expect_failures = [aws_eks_access_entry.this]
}

run "every_service_account" {
  command = plan
  variables {
    oidc = { issuer = "https://issuer.example.com", subject_patterns = ["system:serviceaccount:*"] }
  }
  expect_failures = [var.oidc]
}

run "a_service_account_in_every_namespace" {
  command = plan
  variables {
    oidc = { issuer = "https://issuer.example.com", subject_patterns = ["system:serviceaccount:*:runner"] }
  }
  expect_failures = [var.oidc]
}

run "every_github_repository" {
  command = plan
  variables {
    oidc = { issuer = "https://issuer.example.com", subject_patterns = ["repo:acme/*"] }
  }
  expect_failures = [var.oidc]
}

run "every_repository_of_an_owner" {
  command = plan
  variables {
    oidc = { issuer = "https://issuer.example.com", subject_patterns = ["repository_owner:acme:*"] }
  }
  expect_failures = [var.oidc]
}

run "every_gitlab_project" {
  command = plan
  variables {
    oidc = { issuer = "https://issuer.example.com", subject_patterns = ["project_path:acme/team/*:ref_type:branch:ref:main"] }
  }
  expect_failures = [var.oidc]
}

run "every_circleci_project" {
  command = plan
  variables {
    oidc = { issuer = "https://issuer.example.com", subject_patterns = ["org/1/project/*"] }
  }
  expect_failures = [var.oidc]
}

run "no_service_account" {
  command = plan
  variables {
    oidc         = null
    pod_identity = { cluster = "hub", namespace = "ci", serviceaccount = "runner" }
  }
  expect_failures = [var.pod_identity]
}

run "a_wildcard_among_service_accounts" {
  command = plan
  variables {
    oidc         = null
    pod_identity = { cluster = "hub", namespace = "ci", service_accounts = ["runner", "*"] }
  }
  expect_failures = [var.pod_identity]
}

run "a_whole_account_as_trusted" {
  command = plan
  variables {
    trusted_role_arns = ["arn:aws:iam::444455556666:root"]
  }
  expect_failures = [var.trusted_role_arns]
}

run "every_role_as_assumable" {
  command = plan
  variables {
    assumable_role_arns = ["arn:aws:iam::444455556666:role/*"]
  }
  expect_failures = [var.assumable_role_arns]
}

run "an_external_id_that_guards_nothing" {
  command = plan
  variables {
    external_id = "hub"
  }
  expect_failures = [var.external_id]
}

run "an_access_policy_as_iam_policy" {
  command = plan
  variables {
    iam_policy_arns = { view = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy" }
  }
  expect_failures = [var.iam_policy_arns]
}

run "a_policy_for_an_existing_role" {
  command = plan
  variables {
    role_name       = null
    role_arn        = "arn:aws:iam::111122223333:role/existing"
    oidc            = null
    pod_identity    = { cluster = "hub", namespace = "ci", service_account = "runner" }
    iam_policy_arns = { read = "arn:aws:iam::aws:policy/ReadOnlyAccess" }
  }
  expect_failures = [var.iam_policy_arns]
}

run "one_issuer_registered_twice" {
  command = plan
  variables {
    oidc            = { issuer = "https://issuer.example.com", subjects = ["one"], create_provider = true }
    additional_oidc = { again = { issuer = "issuer.example.com", subjects = ["two"], create_provider = true } }
  }
  expect_failures = [var.oidc]
}
