variable "role_name" {
  description = "Name of the IAM role to create. Give this or role_arn."
  type        = string
  default     = null

  validation {
    condition     = var.role_name == null || can(regex("^[\\w+=,.@-]{1,64}$", var.role_name))
    error_message = "role_name must be 1 to 64 letters, digits or any of _+=,.@-."
  }
}

variable "role_arn" {
  description = "An existing role to associate through pod_identity. Its trust policy is left alone."
  type        = string
  default     = null

  validation {
    condition     = (var.role_arn == null) != (var.role_name == null)
    error_message = "Give exactly one of role_name (create a role) and role_arn (use an existing one)."
  }
  validation {
    condition     = var.role_arn == null || can(regex("^arn:aws[a-z-]*:iam::[0-9]{12}:role/[!-~]+$", var.role_arn))
    error_message = "role_arn must look like arn:aws:iam::111122223333:role/NAME."
  }
  validation {
    condition     = var.role_arn == null || (var.oidc == null && length(var.additional_oidc) == 0 && var.max_session_duration == null)
    error_message = "oidc, additional_oidc and max_session_duration need role_name: they are part of the role, and this module edits no existing role."
  }
}

variable "pod_identity" {
  description = "The service account, or several in one namespace, that get the role through EKS Pod Identity."
  type = object({
    cluster          = string
    namespace        = string
    service_account  = optional(string)
    service_accounts = optional(list(string), [])
  })
  default = null

  validation {
    condition     = var.pod_identity != null || var.oidc != null || length(var.additional_oidc) + length(var.trusted_role_arns) > 0
    error_message = "Nobody could use the role. Give pod_identity, oidc or trusted_role_arns."
  }
  validation {
    condition = alltrue([
      for pods in var.pod_identity[*] : (pods.service_account == null) == (length(pods.service_accounts) > 0)
    ])
    error_message = "pod_identity needs either service_account or service_accounts."
  }
  validation {
    condition     = var.pod_identity == null || can(regex("^[0-9A-Za-z][\\w-]{0,99}$", var.pod_identity.cluster))
    error_message = "pod_identity.cluster must be the cluster's name, not its ARN."
  }
  validation {
    condition = var.pod_identity == null || can([
      regex("^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$", var.pod_identity.namespace),
      [
        for name in flatten([var.pod_identity.service_account[*], var.pod_identity.service_accounts]) :
        regex("^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$", name)
      ],
    ])
    error_message = "pod_identity's namespace and service accounts must be exact Kubernetes names, without wildcards."
  }
}

variable "oidc" {
  description = "The OIDC tokens that may assume the role. With create_provider, the issuer is also registered in IAM."
  type = object({
    issuer           = string
    subjects         = optional(list(string), [])
    subject_patterns = optional(list(string), [])
    audience         = optional(string, "sts.amazonaws.com")
    authorized_party = optional(string)
    create_provider  = optional(bool, false)
  })
  default = null

  # These also check additional_oidc, so that each rule is written once.
  validation {
    condition = alltrue([
      for oidc in concat(var.oidc[*], values(var.additional_oidc)) :
      can(regex("^(https://)?[0-9A-Za-z.-]+(/[\\w.~%/-]*)?$", oidc.issuer))
    ])
    error_message = "In oidc and additional_oidc, issuer must be the token's iss claim: an https address with no port, query or wildcard."
  }
  validation {
    condition = alltrue([
      for oidc in concat(var.oidc[*], values(var.additional_oidc)) :
      try(length(oidc.subjects) + length(oidc.subject_patterns) > 0, false)
    ])
    error_message = "Each issuer in oidc and additional_oidc needs at least one entry in subjects or subject_patterns."
  }
  # IAM expands policy variables even under StringEquals, so they are refused with the wildcards.
  validation {
    condition = alltrue([
      for oidc in concat(var.oidc[*], values(var.additional_oidc)) :
      try(alltrue([
        for claim in concat([oidc.audience], compact([oidc.authorized_party]), oidc.subjects) :
        claim != "" && claim == trimspace(claim) && length(regexall("[*?]|[$][{]", claim)) == 0
      ]), false)
    ])
    error_message = "In oidc and additional_oidc, subjects, audience and authorized_party must be exact claims: not empty, with no '*', '?', policy variable or outer spaces. For a subject that changes with every run, use subject_patterns."
  }
  # Many issuers serve all of their customers, so "organization:*" or "organization:acme*" would let strangers in.
  validation {
    condition = alltrue([
      for oidc in concat(var.oidc[*], values(var.additional_oidc)) :
      try(alltrue([
        for pattern in oidc.subject_patterns :
        can(regex("^([^*]+[:/][^*:/]+|[{][^*]+[}])[:/][*]", pattern)) && pattern == trimspace(pattern) && length(regexall("[?]|[$][{]", pattern)) == 0
      ]), false)
    ])
    error_message = "In oidc and additional_oidc, each of subject_patterns must name its owner in full, then ':' or '/', before its first '*', as in organization:acme:pipeline:shop:*. It may hold no '?', policy variable or outer spaces."
  }
  # The subjects of Kubernetes, GitHub, GitLab and CircleCI, whose second name can still be a whole cluster or organization.
  validation {
    condition = alltrue([
      for oidc in concat(var.oidc[*], values(var.additional_oidc)) :
      try(alltrue([
        for pattern in oidc.subject_patterns :
        !can(regex("^(system:|repo:|repository_|project_path:|org/)", pattern)) || anytrue([
          can(regex("^system:serviceaccount:[^*:]+:", pattern)),
          can(regex("^([^*]+:)?(repo|repository|repository_id|project_path):[^*:]+:", pattern)),
          can(regex("^org/[^*/]+/project/[^*/]+/", pattern)),
        ])
      ]), false)
    ])
    error_message = "In oidc or additional_oidc, one of subject_patterns matches every service account, or every repository. Name the namespace or the repository before the first '*', as in system:serviceaccount:ci:* or repo:acme/shop:*."
  }
  validation {
    condition = alltrue([
      for oidc in concat(var.oidc[*], values(var.additional_oidc)) :
      try(trimprefix(oidc.issuer, "https://") != "accounts.google.com" || (
        !oidc.create_provider && oidc.authorized_party == null && length(oidc.subject_patterns) == 0
      ), false)
    ])
    error_message = "For Google, give the service accounts' unique IDs as subjects, and leave out create_provider, authorized_party and subject_patterns. IAM already knows this issuer."
  }
  validation {
    condition = can({
      for oidc in concat(var.oidc[*], values(var.additional_oidc)) : trimprefix(oidc.issuer, "https://") => true if oidc.create_provider
    })
    error_message = "IAM takes an issuer only once. In oidc and additional_oidc, set create_provider for just one of its entries."
  }
}

variable "additional_oidc" {
  description = "More issuers to trust, each as for oidc and under a key of your choice."
  type = map(object({
    issuer           = string
    subjects         = optional(list(string), [])
    subject_patterns = optional(list(string), [])
    audience         = optional(string, "sts.amazonaws.com")
    authorized_party = optional(string)
    create_provider  = optional(bool, false)
  }))
  default  = {}
  nullable = false
}

variable "targets" {
  description = "Clusters in this account that the role may reach. The key is the cluster's name, unless cluster is set."
  type = map(object({
    cluster      = optional(string)
    region       = optional(string)
    policy       = optional(string)
    namespaces   = optional(list(string))
    cluster_wide = optional(bool, false)
    policies = optional(map(object({
      namespaces   = optional(list(string))
      cluster_wide = optional(bool, false)
    })), {})
    groups = optional(list(string), [])
  }))
  default  = {}
  nullable = false

  validation {
    condition = alltrue([
      for key, target in var.targets :
      can(regex("^[0-9A-Za-z][\\w-]{0,99}$", target.cluster == null ? key : target.cluster))
    ])
    error_message = "A target's key, or its cluster, must be the cluster's name, not its ARN or a wildcard."
  }
  validation {
    condition = alltrue([
      for target in var.targets : target.region == null || can(regex("^[a-z0-9-]+$", target.region))
    ])
    error_message = "A target's region must look like eu-west-1."
  }
  validation {
    condition = alltrue([
      for target in var.targets : target.policy != null || length(target.policies) + length(target.groups) > 0
    ])
    error_message = "A target needs a policy, policies or groups."
  }
  validation {
    condition = alltrue(flatten([
      for target in var.targets : [
        for policy in concat(target.policy[*], keys(target.policies)) :
        can(regex("^(arn:aws[a-z-]*:eks::aws:cluster-access-policy/)?\\w+$", policy))
      ]
    ]))
    error_message = "A target's policy must be an EKS access policy such as AmazonEKSViewPolicy, or its ARN; not an IAM policy."
  }
  validation {
    condition = alltrue([
      for target in var.targets :
      can({ for policy in concat(target.policy[*], keys(target.policies)) : basename(policy) => true })
    ])
    error_message = "A target names one policy twice, and EKS would keep only one of its scopes. Name it once, with all of its namespaces."
  }
  # Terraform drops a misspelt attribute in silence, so a missing list must never mean the whole cluster.
  validation {
    condition = alltrue(flatten([
      for target in var.targets : [
        for scope in concat([for policy in target.policy[*] : target], [for scope in target.policies : scope]) :
        scope.cluster_wide ? scope.namespaces == null : try(length(scope.namespaces) > 0, false)
      ]
    ]))
    error_message = "Each policy needs either namespaces = [\"NAME\"] or cluster_wide = true, and not both. Check their spelling."
  }
  validation {
    condition = alltrue(flatten([
      for target in var.targets : [
        for scope in concat([target], [for scope in target.policies : scope]) :
        [for name in coalesce(scope.namespaces, []) : can(regex("[^*\\s]", name))]
      ]
    ]))
    error_message = "A namespace cannot be empty or a bare '*'. For every namespace, set cluster_wide = true."
  }
  validation {
    condition = alltrue([
      for target in var.targets : target.policy != null || (target.namespaces == null && !target.cluster_wide)
    ])
    error_message = "A target's namespaces and cluster_wide are for its policy alone. Each of its policies has its own, and groups get theirs from your RBAC bindings."
  }
}

variable "trusted_role_arns" {
  description = "Roles that may assume the new role, such as a hub's in another account."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for arn in var.trusted_role_arns : can(regex("^arn:aws[a-z-]*:iam::[0-9]{12}:role/[\\w+=,.@/-]+$", arn))])
    error_message = "Each of trusted_role_arns must look like arn:aws:iam::111122223333:role/NAME. A whole account or a wildcard would trust too many."
  }
  validation {
    condition     = length(var.trusted_role_arns) == 0 || var.role_name != null
    error_message = "trusted_role_arns needs role_name, since this module edits no existing role."
  }
}

variable "external_id" {
  description = "External ID that trusted_role_arns must give."
  type        = string
  default     = null

  validation {
    condition     = var.external_id == null || (can(regex("^[\\w+=,.@:/-]{2,}$", var.external_id)) && length(var.trusted_role_arns) > 0)
    error_message = "external_id needs trusted_role_arns, and must be 2 or more letters, digits or any of _+=,.@:/-."
  }
}

variable "assumable_role_arns" {
  description = "Roles that the new role may assume, such as its spokes' in other accounts."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for arn in var.assumable_role_arns : can(regex("^arn:aws[a-z-]*:iam::[0-9]{12}:role/[\\w+=,.@/-]+$", arn))])
    error_message = "Each of assumable_role_arns must look like arn:aws:iam::111122223333:role/NAME, with no wildcard."
  }
  validation {
    condition     = length(var.assumable_role_arns) == 0 || var.role_name != null
    error_message = "assumable_role_arns needs role_name, since this module edits no existing role."
  }
}

variable "iam_policy_arns" {
  description = "IAM policies to attach to the new role, each under a key of your choice."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for arn in var.iam_policy_arns : can(regex("^arn:aws[a-z-]*:iam::(aws|[0-9]{12}):policy/[!-~]+$", arn))])
    error_message = "Each of iam_policy_arns must be the ARN of an IAM policy. An EKS access policy belongs in targets."
  }
  validation {
    condition     = length(var.iam_policy_arns) == 0 || var.role_name != null
    error_message = "iam_policy_arns needs role_name, since this module edits no existing role."
  }
}

variable "max_session_duration" {
  description = "The most seconds that eks-token's --duration may ask of the new role. By default, 3600."
  type        = number
  default     = null
}

variable "permissions_boundary" {
  description = "ARN of a permissions boundary for the new role."
  type        = string
  default     = null
}

variable "tags" {
  description = "Tags for everything that the module creates."
  type        = map(string)
  default     = {}
  nullable    = false
}
