mock_provider "aws" {
  alias = "hub"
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
    defaults = { arn = "arn:aws:iam::111122223333:role/argocd" }
  }
}

mock_provider "aws" {
  alias = "prod"
  mock_data "aws_caller_identity" {
    defaults = { account_id = "444455556666" }
  }
  mock_data "aws_partition" {
    defaults = { partition = "aws" }
  }
  mock_data "aws_region" {
    defaults = { region = "eu-west-1" }
  }
  mock_resource "aws_iam_role" {
    defaults = { arn = "arn:aws:iam::444455556666:role/deploy" }
  }
}

run "both_accounts_apply_in_one_run" {
  assert {
    condition     = module.hub.role_arn == "arn:aws:iam::111122223333:role/argocd"
    error_message = "The hub's role is not in the hub's account: ${module.hub.role_arn}"
  }
  assert {
    condition     = join(" ", output.args) == "get --cluster-name prod --role-arn arn:aws:iam::444455556666:role/deploy"
    error_message = "Unexpected arguments: ${jsonencode(output.args)}"
  }
}
