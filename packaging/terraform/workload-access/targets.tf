locals {
  targets = {
    for key, target in var.targets : key => merge(target, {
      cluster = coalesce(target.cluster, key)
      region  = coalesce(target.region, local.region)
    })
  }

  grants = merge(
    { for key, target in var.targets : key => {
      target = key, policy = target.policy, namespaces = target.namespaces
    } if target.policy != null },
    [for key, target in var.targets : { for policy, scope in target.policies : "${key}/${basename(policy)}" => {
      target = key, policy = policy, namespaces = scope.namespaces
    } }]...
  )
}

resource "aws_eks_access_entry" "this" {
  for_each = local.targets

  region            = each.value.region
  cluster_name      = each.value.cluster
  principal_arn     = local.role_arn
  kubernetes_groups = each.value.groups
  tags              = var.tags

  lifecycle {
    precondition {
      condition = length([
        for other in local.targets : other if other.cluster == each.value.cluster && other.region == each.value.region
      ]) == 1
      error_message = "Several targets name the cluster ${each.value.cluster}, and EKS takes only one access entry for a role. Keep one target, and list the other policies in its policies."
    }
  }
}

resource "aws_eks_access_policy_association" "this" {
  for_each = local.grants

  region        = local.targets[each.value.target].region
  cluster_name  = local.targets[each.value.target].cluster
  principal_arn = aws_eks_access_entry.this[each.value.target].principal_arn
  policy_arn    = "arn:${local.partition}:eks::aws:cluster-access-policy/${basename(each.value.policy)}"

  access_scope {
    type       = each.value.namespaces == null ? "cluster" : "namespace"
    namespaces = each.value.namespaces
  }
}

# A token needs no IAM permission, but `eks-token kubeconfig add` looks the cluster up.
resource "aws_iam_role_policy" "describe_targets" {
  count = local.create_role && length(var.targets) > 0 ? 1 : 0

  name = "describe-target-clusters"
  role = aws_iam_role.this[0].name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect = "Allow"
      Action = "eks:DescribeCluster"
      Resource = [
        for target in local.targets :
        "arn:${local.partition}:eks:${target.region}:${local.account}:cluster/${target.cluster}"
      ]
    }]
  })
}
