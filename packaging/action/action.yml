name: Set up eks-token
description: Install a pinned release of eks-token and, given a cluster, set up a kubectl context for it.

inputs:
  version:
    description: The release to install. By default, the one that this action belongs to.
    default: 0.2.0
  sha256:
    description: >-
      The archive's SHA-256, or one for each platform of a matrix. Without it the release's own
      SHA256SUMS is used, which catches a damaged download but not a replaced release.
  repository:
    description: Address of the repository or mirror that holds the release. By default, this action's.
  cluster-name:
    description: >-
      The cluster to set up a context for. Without it, eks-token is only installed. An empty one is an
      error, since a missing variable is its usual cause.
    # No cluster can have this name.
    default: (none)
  region:
    description: The cluster's region.
  role-arn:
    description: >-
      The role to assume, or a chain of roles, one on each line. An empty one is an error, since a
      missing secret is its usual cause.
    default: none
  web-identity:
    description: >-
      How the first role is assumed: github uses the job's OIDC token, and needs the permission
      id-token: write; none uses the AWS credentials that the runner already has.
    default: github
  audience:
    description: Audience of the OIDC token. By default, sts.amazonaws.com.
  alias:
    description: Name of the context. By default, the cluster's ARN.
  namespace:
    description: The context's namespace.
  session-name:
    description: Name of each role's session, which CloudTrail and the cluster's audit log show.
  duration:
    description: Seconds that the role's session lasts, from 900 to 43200.
  external-id:
    description: External ID for the last role. A role that the OIDC token assumes takes none.

outputs:
  context:
    description: Name of the context, for kubectl --context and helm --kube-context.
    value: ${{ steps.context.outputs.name }}

runs:
  using: composite
  # Inputs reach the scripts as variables, so that none is ever read as code.
  steps:
    - name: Install eks-token
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/install"
      env:
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_REPOSITORY: ${{ inputs.repository || format('{0}/{1}', github.server_url, github.action_repository || github.repository) }}
    - name: Set up the context
      id: context
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/add-context"
      env:
        INPUT_CLUSTER_NAME: ${{ inputs.cluster-name }}
        INPUT_REGION: ${{ inputs.region }}
        INPUT_ROLE_ARN: ${{ inputs.role-arn }}
        INPUT_WEB_IDENTITY: ${{ inputs.web-identity }}
        INPUT_AUDIENCE: ${{ inputs.audience }}
        INPUT_ALIAS: ${{ inputs.alias }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_SESSION_NAME: ${{ inputs.session-name }}
        INPUT_DURATION: ${{ inputs.duration }}
        INPUT_EXTERNAL_ID: ${{ inputs.external-id }}
