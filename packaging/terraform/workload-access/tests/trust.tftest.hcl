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

run "pod_identity_trusts_one_service_account_of_one_cluster" {
  variables {
    pod_identity = { cluster = "hub", namespace = "argocd", service_account = "argocd-server" }
  }
  assert {
    condition = jsondecode(aws_iam_role.this[0].assume_role_policy) == {
      Version = "2012-10-17"
      Statement = [{
        Effect    = "Allow"
        Principal = { Service = "pods.eks.amazonaws.com" }
        Action    = ["sts:AssumeRole", "sts:TagSession"]
        Condition = { StringEquals = {
          "aws:RequestTag/eks-cluster-arn"            = "arn:aws:eks:eu-west-1:111122223333:cluster/hub"
          "aws:RequestTag/kubernetes-namespace"       = "argocd"
          "aws:RequestTag/kubernetes-service-account" = "argocd-server"
        } }
      }]
    }
    error_message = "Unexpected trust policy: ${aws_iam_role.this[0].assume_role_policy}"
  }
  assert {
    condition = [
      for it in aws_eks_pod_identity_association.this : [it.cluster_name, it.namespace, it.service_account, it.role_arn]
    ] == [["hub", "argocd", "argocd-server", "arn:aws:iam::111122223333:role/deployer"]]
    error_message = "The association does not bind the new role to the service account."
  }
  assert {
    condition     = length(output.service_account_annotations) == 0 && length(aws_iam_role_policy.describe_targets) == 0
    error_message = "Pod Identity without targets needs no annotation and no permission."
  }
}

run "an_existing_role_gets_the_association_alone" {
  variables {
    role_name    = null
    role_arn     = "arn:aws:iam::111122223333:role/team/existing"
    pod_identity = { cluster = "hub", namespace = "ci", service_account = "runner" }
  }
  assert {
    condition     = length(aws_iam_role.this) == 0 && aws_eks_pod_identity_association.this[0].role_arn == var.role_arn
    error_message = "Expected no new role, and an association with the existing one."
  }
  assert {
    condition     = output.role_arn == var.role_arn && output.role_name == "existing"
    error_message = "The outputs do not name the existing role."
  }
}

run "irsa_trusts_one_audience_and_subject" {
  variables {
    oidc = {
      issuer   = "https://oidc.eks.eu-west-1.amazonaws.com/id/EXAMPLE"
      subjects = ["system:serviceaccount:ci:runner"]
    }
  }
  assert {
    condition = jsondecode(aws_iam_role.this[0].assume_role_policy) == {
      Version = "2012-10-17"
      Statement = [{
        Effect    = "Allow"
        Principal = { Federated = "arn:aws:iam::111122223333:oidc-provider/oidc.eks.eu-west-1.amazonaws.com/id/EXAMPLE" }
        Action    = "sts:AssumeRoleWithWebIdentity"
        Condition = { StringEquals = {
          "oidc.eks.eu-west-1.amazonaws.com/id/EXAMPLE:aud" = "sts.amazonaws.com"
          "oidc.eks.eu-west-1.amazonaws.com/id/EXAMPLE:sub" = ["system:serviceaccount:ci:runner"]
        } }
      }]
    }
    error_message = "Unexpected trust policy: ${aws_iam_role.this[0].assume_role_policy}"
  }
  assert {
    condition = output.service_account_annotations == tomap({
      "eks.amazonaws.com/role-arn" = "arn:aws:iam::111122223333:role/deployer"
      "eks.amazonaws.com/audience" = "sts.amazonaws.com"
    })
    error_message = "Unexpected annotations: ${jsonencode(output.service_account_annotations)}"
  }
  assert {
    condition     = length(aws_eks_pod_identity_association.this) + length(aws_iam_openid_connect_provider.this) == 0
    error_message = "Only the role was asked for."
  }
}

run "entra_keeps_its_trailing_slash_and_can_be_registered" {
  variables {
    oidc = {
      issuer          = "https://sts.windows.net/tenant-id/"
      audience        = "api://eks-access"
      subjects        = ["object-id"]
      create_provider = true
    }
  }
  assert {
    condition = jsondecode(aws_iam_role.this[0].assume_role_policy).Statement[0].Condition == { StringEquals = {
      "sts.windows.net/tenant-id/:aud" = "api://eks-access"
      "sts.windows.net/tenant-id/:sub" = ["object-id"]
    } }
    error_message = "Unexpected trust policy: ${aws_iam_role.this[0].assume_role_policy}"
  }
  assert {
    condition = [
      for it in aws_iam_openid_connect_provider.this : [it.url, one(it.client_id_list)]
    ] == [["https://sts.windows.net/tenant-id/", "api://eks-access"]]
    error_message = "The issuer was not registered with its audience."
  }
}

run "a_subject_stays_text_in_another_partition" {
  override_data {
    target = data.aws_partition.current
    values = { partition = "aws-us-gov" }
  }
  variables {
    oidc = {
      issuer   = "token.actions.githubusercontent.com"
      subjects = ["repo:acme/app:environment:a \"quoted\", \\ name"]
    }
  }
  assert {
    condition = jsondecode(aws_iam_role.this[0].assume_role_policy).Statement == [{
      Effect    = "Allow"
      Principal = { Federated = "arn:aws-us-gov:iam::111122223333:oidc-provider/token.actions.githubusercontent.com" }
      Action    = "sts:AssumeRoleWithWebIdentity"
      Condition = { StringEquals = {
        "token.actions.githubusercontent.com:aud" = "sts.amazonaws.com"
        "token.actions.githubusercontent.com:sub" = ["repo:acme/app:environment:a \"quoted\", \\ name"]
      } }
    }]
    error_message = "Unexpected trust policy: ${aws_iam_role.this[0].assume_role_policy}"
  }
}

run "google_needs_no_provider_and_has_its_audience_in_oaud" {
  variables {
    oidc = { issuer = "https://accounts.google.com", subjects = ["100000000000000000001"] }
  }
  assert {
    condition = jsondecode(aws_iam_role.this[0].assume_role_policy).Statement == [{
      Effect    = "Allow"
      Principal = { Federated = "accounts.google.com" }
      Action    = "sts:AssumeRoleWithWebIdentity"
      Condition = { StringEquals = {
        "accounts.google.com:aud"  = ["100000000000000000001"]
        "accounts.google.com:oaud" = "sts.amazonaws.com"
        "accounts.google.com:sub"  = ["100000000000000000001"]
      } }
    }]
    error_message = "Unexpected trust policy: ${aws_iam_role.this[0].assume_role_policy}"
  }
}

run "an_authorized_party_takes_the_place_of_the_audience" {
  variables {
    oidc = {
      issuer           = "https://login.microsoftonline.com/tenant-id/v2.0"
      authorized_party = "499b84ac-1321-427f-aa17-267ca6975798"
      subjects         = ["/eid1/c/pub/t/tenant/a/app/sc/organization/connection"]
      create_provider  = true
    }
  }
  assert {
    condition = jsondecode(aws_iam_role.this[0].assume_role_policy).Statement[0].Condition == { StringEquals = {
      "login.microsoftonline.com/tenant-id/v2.0:aud" = "499b84ac-1321-427f-aa17-267ca6975798"
      "login.microsoftonline.com/tenant-id/v2.0:sub" = ["/eid1/c/pub/t/tenant/a/app/sc/organization/connection"]
    } }
    error_message = "Unexpected trust policy: ${aws_iam_role.this[0].assume_role_policy}"
  }
  assert {
    condition     = one(aws_iam_openid_connect_provider.this[0].client_id_list) == var.oidc.authorized_party
    error_message = "The issuer was not registered with the authorized party as its audience."
  }
}

run "patterns_get_a_statement_of_their_own" {
  variables {
    oidc = {
      issuer           = "https://issuer.example.com"
      subjects         = ["exact"]
      subject_patterns = ["organization:acme:pipeline:shop:ref:refs/heads/main:*", "org/1/project/2/user/*/vcs-ref/main", "{repository}:*"]
    }
  }
  assert {
    condition = jsondecode(aws_iam_role.this[0].assume_role_policy).Statement[*].Condition == [
      { StringEquals = { "issuer.example.com:aud" = "sts.amazonaws.com", "issuer.example.com:sub" = ["exact"] } },
      {
        StringEquals = { "issuer.example.com:aud" = "sts.amazonaws.com" }
        StringLike = { "issuer.example.com:sub" = [
          "organization:acme:pipeline:shop:ref:refs/heads/main:*", "org/1/project/2/user/*/vcs-ref/main", "{repository}:*",
        ] }
      },
    ]
    error_message = "Unexpected trust policy: ${aws_iam_role.this[0].assume_role_policy}"
  }
}

run "a_pattern_may_cover_one_namespace_or_one_repository" {
  command = plan
  variables {
    oidc = {
      issuer = "https://issuer.example.com"
      subject_patterns = [
        "system:serviceaccount:ci:*", "repo:acme/shop:*", "repository_owner_id:1:repository_id:2:*", "project_path:acme/team/shop:*",
      ]
    }
  }
  assert {
    condition     = length(jsondecode(aws_iam_role.this[0].assume_role_policy).Statement[0].Condition.StringLike["issuer.example.com:sub"]) == 4
    error_message = "Unexpected trust policy: ${aws_iam_role.this[0].assume_role_policy}"
  }
}

run "a_workload_can_share_its_role_with_roles_that_give_an_external_id" {
  variables {
    oidc                 = { issuer = "https://issuer.example.com", subjects = ["exact"] }
    trusted_role_arns    = ["arn:aws:iam::444455556666:role/hub"]
    external_id          = "from-the-hub"
    iam_policy_arns      = { images = "arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly" }
    max_session_duration = 14400
  }
  assert {
    condition = jsondecode(aws_iam_role.this[0].assume_role_policy).Statement[1] == {
      Effect    = "Allow"
      Principal = { AWS = ["arn:aws:iam::444455556666:role/hub"] }
      Action    = ["sts:AssumeRole", "sts:TagSession", "sts:SetSourceIdentity"]
      Condition = { StringEquals = { "sts:ExternalId" = "from-the-hub" } }
    }
    error_message = "Unexpected trust policy: ${aws_iam_role.this[0].assume_role_policy}"
  }
  assert {
    condition = [
      aws_iam_role.this[0].max_session_duration,
      aws_iam_role_policy_attachment.this["images"].role,
      aws_iam_role_policy_attachment.this["images"].policy_arn,
    ] == [14400, "deployer", var.iam_policy_arns.images]
    error_message = "The role lacks its policy or its session duration."
  }
}

run "pod_identity_and_a_second_issuer_join_the_first" {
  variables {
    oidc         = { issuer = "https://blue.example.com", subjects = ["system:serviceaccount:ci:runner"], create_provider = true }
    pod_identity = { cluster = "green", namespace = "ci", service_account = "runner" }
    additional_oidc = {
      github = { issuer = "https://token.actions.githubusercontent.com", subjects = ["repo:acme/shop:environment:prod"] }
      green  = { issuer = "https://green.example.com", subject_patterns = ["system:serviceaccount:ci:*"], audience = "other", create_provider = true }
    }
  }

  assert {
    condition = [for it in jsondecode(aws_iam_role.this[0].assume_role_policy).Statement : basename(one(values(it.Principal)))] == [
      "pods.eks.amazonaws.com", "blue.example.com", "token.actions.githubusercontent.com", "green.example.com",
    ]
    error_message = "Unexpected trust policy: ${aws_iam_role.this[0].assume_role_policy}"
  }

  assert {
    condition = jsondecode(aws_iam_role.this[0].assume_role_policy).Statement[3].Condition == {
      StringEquals = { "green.example.com:aud" = "other" }
      StringLike   = { "green.example.com:sub" = ["system:serviceaccount:ci:*"] }
    }
    error_message = "Unexpected trust policy: ${aws_iam_role.this[0].assume_role_policy}"
  }

  assert {
    condition = [
      aws_iam_openid_connect_provider.this[0].url,
      { for key, it in aws_iam_openid_connect_provider.additional : key => [it.url, one(it.client_id_list)] },
    ] == ["https://blue.example.com", { green = ["https://green.example.com", "other"] }]
    error_message = "Each issuer that asks for it must be registered, the first at its old address."
  }
}
