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
}

run "a_hub_serves_each_service_account_and_may_assume_its_spokes" {
  variables {
    pod_identity        = { cluster = "hub", namespace = "argocd", service_accounts = ["controller", "server"] }
    assumable_role_arns = ["arn:aws:iam::444455556666:role/deploy"]
  }
  assert {
    condition = one(jsondecode(aws_iam_role.this[0].assume_role_policy).Statement).Condition.StringEquals == {
      "aws:RequestTag/eks-cluster-arn"            = "arn:aws:eks:eu-west-1:111122223333:cluster/hub"
      "aws:RequestTag/kubernetes-namespace"       = "argocd"
      "aws:RequestTag/kubernetes-service-account" = ["controller", "server"]
    }
    error_message = "Unexpected trust policy: ${aws_iam_role.this[0].assume_role_policy}"
  }
  assert {
    condition = length(aws_eks_pod_identity_association.this) == 0 && [
      for it in aws_eks_pod_identity_association.each : [it.cluster_name, it.namespace, it.service_account, it.role_arn]
    ] == [["hub", "argocd", "controller", output.role_arn], ["hub", "argocd", "server", output.role_arn]]
    error_message = "Expected one association for each service account."
  }
  assert {
    condition = jsondecode(aws_iam_role_policy.assume_roles[0].policy).Statement == [{
      Effect   = "Allow"
      Action   = ["sts:AssumeRole", "sts:TagSession", "sts:SetSourceIdentity"]
      Resource = ["arn:aws:iam::444455556666:role/deploy"]
    }]
    error_message = "Unexpected permissions: ${aws_iam_role_policy.assume_roles[0].policy}"
  }
}

run "a_spoke_trusts_its_hub_and_has_no_workload" {
  variables {
    trusted_role_arns = ["arn:aws:iam::444455556666:role/argocd"]
  }
  assert {
    condition = jsondecode(aws_iam_role.this[0].assume_role_policy).Statement == [{
      Effect    = "Allow"
      Principal = { AWS = ["arn:aws:iam::444455556666:role/argocd"] }
      Action    = ["sts:AssumeRole", "sts:TagSession", "sts:SetSourceIdentity"]
    }]
    error_message = "Unexpected trust policy: ${aws_iam_role.this[0].assume_role_policy}"
  }
  assert {
    condition     = length(aws_eks_pod_identity_association.each) + length(aws_iam_role_policy.assume_roles) == 0
    error_message = "Only the role was asked for."
  }
}
